import type { Effect } from "#core/contract/effect.ts";
import type { Command, Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { listedEffects } from "../verdicts.ts";
import { reading } from "./files.ts";

/** Settings whose value git runs as a command. */
const RUNS_VALUE =
  /^(alias\.|core\.(pager|editor|sshcommand|fsmonitor|hookspath)|credential\.|diff\.external|filter\.)/i;

/** What git forbids in the name of a ref, and a list of files from another command. */
const NO_REF = /^[./:]|\/$|[*?[]|\/\.|\.lock$|^\$INPUT$|^(\$\(|`).*(name-only|ls-files)/;
const FILE_NAME =
  /^(src|lib|tests|app|packages|public|scripts|migrations)(\/|$)|[A-Za-z_]\.[a-z][a-z0-9]{0,5}$|(^|\/)((Make|Docker|Gem|Rake)file|README|LICENSE)$/;
const BRANCH_FOLDER = /^(origin|upstream|refs|tags|feat|feature|fix|bugfix|hotfix|chore|release|dependabot|renovate)\//;

export const git: Program = (command) => {
  const words = command.rest(command.facts?.options);
  const [name = "", ...args] = words;
  const subcommand = command.withArgs(args).spelledOut("--force --delete");
  const settings = [
    ...command.before(words).values("-c"),
    ...(name === "config" ? [subcommand.operands().join("=")] : []),
  ];
  const launched = settings
    .filter((setting) => RUNS_VALUE.test(setting))
    .flatMap((setting) => command.shell.script(setting.replace(/^[^=]*=?!?/, "")))
    .filter((effect) => effect.class !== "unknown" || effect.ruleMatches[0]);
  return [...subcommandEffects(command, name, subcommand), ...launched];
};

function subcommandEffects(command: Command, name: string, subcommand: Command): Effect[] {
  if (/^(-h|--help)$/.test(subcommand.args[0] ?? "")) return [command.asEffect("read")];
  if (name === "push") return [push(command, subcommand)];
  if (name === "checkout") return [overwritesFiles(subcommand) ? command.discards() : command.asEffect("write")];
  if (name !== "show") return listedEffects(command);
  const paths = subcommand.operands().map((object) => object.replace(/^[^:]*:/, ""));
  return reading(command, paths);
}

/** One word may be a branch or a path. Only the repository knows, so its spelling decides. */
function overwritesFiles(checkout: Command): boolean {
  if (checkout.has("-f --force -B -p --patch --pathspec-from-file")) return true;
  // Taking one side of a conflict is how a merge is finished.
  if (checkout.has("--ours --theirs")) return false;
  const [first = "", ...others] = checkout.operands("-b --orphan");
  if (others.length > 0 || checkout.args.slice(0, -1).includes("--")) return true;
  return !checkout.has("-b") && (NO_REF.test(first) || (FILE_NAME.test(first) && !BRANCH_FOLDER.test(first)));
}

function push(command: Command, subcommand: Command): Effect {
  const [remote = "origin", ...refspecs] = subcommand.operands("-o --push-option --repo --receive-pack");
  if (subcommand.has("-n --dry-run") && !subcommand.has("-o --push-option --no-dry-run"))
    return command.asEffect("read");
  const rewrites =
    subcommand.has("-f --force --force-with-lease --mirror -d --delete --prune") ||
    refspecs.some((refspec) => /^[+:]/.test(refspec));
  const url = URL.canParse(remote) ? new URL(remote) : undefined;
  const host = url?.hostname || /^[^@/]+@([^:/]+):/.exec(remote)?.[1] || "";
  return command.asEffect(rewrites ? "destroy" : "send", {
    host,
    target: url?.host ? url.host + url.pathname.replace(/\.git$/, "") : `git remote ${remote}`,
    rule: rewrites ? SHELL_RULES.forcePush : undefined,
    reachesWire: /^https?:\/\/|^\w[\w-]*$/.test(remote),
  });
}
