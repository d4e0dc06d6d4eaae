import type { Effect } from "#core/contract/effect.ts";
import { wordSet } from "../../tool/verbs.ts";
import type { Command, Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { reading } from "./files.ts";

const READS = wordSet(`status log diff show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list describe
  shortlog cat-file merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-index diff-files whatchanged
  check-ignore check-attr count-objects fsck verify-commit verify-tag cherry range-diff var version help`);
const WRITES = wordSet(`add commit init clone fetch pull merge rebase cherry-pick revert am apply mv notes format-patch
  archive bundle sparse-checkout update-index symbolic-ref hash-object write-tree commit-tree repack maintenance lfs
  mergetool rerere`);
/** Settings whose value git runs as a command. */
const RUNS_VALUE =
  /^(alias\.|core\.(pager|editor|sshcommand|fsmonitor|hookspath)|credential\.|diff\.external|filter\.)/i;

type GitAccess = "read" | "write" | "discard";
const discardsIf = (condition: boolean): GitAccess => (condition ? "discard" : "write");
const firstOperand = (command: Command): string => command.operands()[0] ?? "";

/** Subcommands whose effect depends on their arguments. */
const SUBCOMMANDS: Record<string, (command: Command) => GitAccess> = {
  reset: (command) => discardsIf(command.has("--hard --merge")),
  clean: (command) => (command.has("-n --dry-run") ? "read" : "discard"),
  checkout: (command) =>
    discardsIf(
      command.has("-f --force -B --pathspec-from-file") ||
        command.args.includes("--") ||
        command.operands().includes(".") ||
        command.operands("-b --orphan").length > 1,
    ),
  switch: (command) => discardsIf(command.has("-f --force --discard-changes -C --force-create")),
  restore: (command) => discardsIf(!command.has("-S --staged") || command.has("-W --worktree")),
  rm: (command) => discardsIf(command.has("-f --force") && !command.has("--cached")),
  stash: (command) =>
    /^(list|show)$/.test(firstOperand(command)) ? "read" : discardsIf(/^(drop|clear)$/.test(firstOperand(command))),
  branch: (command) => {
    if (command.has("-D -M -f --force")) return "discard";
    return firstOperand(command) === "" || command.has("-l --list --contains --merged --no-merged") ? "read" : "write";
  },
  tag: (command) =>
    firstOperand(command) === "" || command.has("-l --list --contains")
      ? "read"
      : discardsIf(command.has("-d --delete")),
  remote: (command) => (/^(|show|get-url)$/.test(firstOperand(command)) ? "read" : "write"),
  config: (command) => (command.operands().length < 2 && !command.has("--unset") ? "read" : "write"),
  reflog: (command) => (/^(expire|delete)$/.test(firstOperand(command)) ? "discard" : "read"),
  worktree: (command) =>
    firstOperand(command) === "list"
      ? "read"
      : discardsIf(firstOperand(command) === "remove" && command.has("-f --force")),
  submodule: (command) => (/^(|status)$/.test(firstOperand(command)) ? "read" : discardsIf(command.has("-f --force"))),
  bisect: () => "write",
  gc: (command) => discardsIf(command.has("--prune")),
  "update-ref": (command) => discardsIf(command.has("-d")),
  "read-tree": (command) => discardsIf(command.has("--reset")),
  prune: () => "discard",
  "filter-branch": () => "discard",
  "filter-repo": () => "discard",
};

export const git: Program = (command) => {
  const [name = "", ...args] = command.rest("-C -c --git-dir --work-tree --namespace");
  const subcommand = command.withArgs(args).spelledOut("--hard --force --merge --delete --discard-changes --worktree");
  const own = command.withArgs(command.args.slice(0, command.args.length - args.length));
  const settings = [...own.values("-c"), ...(name === "config" ? [subcommand.operands().join("=")] : [])];
  const launched = [
    ...settings.filter((setting) => RUNS_VALUE.test(setting)).map((setting) => setting.replace(/^[^=]*=?!?/, "")),
    ...(name === "rebase" ? subcommand.values("-x --exec") : []),
    ...(/^(foreach|run)$/.test(args[0] ?? "") && /^(submodule|bisect)$/.test(name) ? [args.slice(1).join(" ")] : []),
  ].flatMap((line) =>
    command.shell.script(line).filter((effect) => effect.class !== "unknown" || effect.ruleMatches[0]),
  );
  return [...subcommandEffects(command, name, subcommand), ...launched];
};

function subcommandEffects(command: Command, name: string, subcommand: Command): Effect[] {
  if (name === "" || asksForHelp(subcommand)) return [command.asEffect("read")];
  if (name === "push") return [push(command, subcommand)];
  if (name === "send-email") return [command.asEffect("send")];
  if (name === "credential") return [command.asEffect("read", { rule: SHELL_RULES.secretRead })];
  if (name === "show")
    return reading(
      command,
      subcommand.operands().map((object) => object.replace(/^[^:]*:/, "")),
    );
  if (READS.has(name)) return [command.asEffect("read")];
  const verdict = WRITES.has(name) ? "write" : Object.hasOwn(SUBCOMMANDS, name) && SUBCOMMANDS[name]?.(subcommand);
  if (verdict !== "discard") return [command.asEffect(verdict || "unknown")];
  return [command.asEffect("destroy", { rule: SHELL_RULES.lostWork, target: `${command.path(".")} (working tree)` })];
}

const asksForHelp = ({ args }: Command): boolean => args[0] === "--help" || args[0] === "-h";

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
