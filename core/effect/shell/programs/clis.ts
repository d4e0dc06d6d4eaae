import type { Effect } from "#core/contract/effect.ts";
import { matchesGlob } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import { classifyAct } from "../../tool/classify.ts";
import { verbInName } from "../../tool/find-verb.ts";
import { splitWords } from "../../tool/verbs.ts";
import { type Command, type EffectDetails, each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { sqlClient } from "./databases.ts";
import { reading } from "./files.ts";
import { SERVICES, type Service } from "./services.ts";
import { verbInCommand } from "./verbs.ts";
import { elsewhere } from "./wrappers.ts";

const LISTED = {
  secret: ["read", SHELL_RULES.secretRead],
  destroy: ["destroy"],
  privilege: ["privilege"],
  send: ["send"],
  read: ["read"],
  local: ["write"],
  change: ["write", SHELL_RULES.infrastructure],
} as const;
const SOURCE_FILE =
  /\.(py|[cm]?[jt]sx?|rb|go|rs|java|c|cpp|h|php|rst|md|tex|ipynb)(::\S+)?$|^(\.\/)?(tests?|src)(\/|$)/;

function listed(command: Command, service: Service): Effect | undefined {
  const operands = command.operands(service.valued);
  const fits = (phrase: string): boolean =>
    wordList(phrase).every((glob, index) => index < operands.length && matchesGlob(glob, operands[index] ?? ""));
  for (const [kind, [effectClass, rule]] of Object.entries(LISTED)) {
    if (service[kind as keyof typeof LISTED]?.split(/,\s+/).some(fits)) return command.asEffect(effectClass, { rule });
  }
  return undefined;
}

/** What a CLI changes is somewhere else, unless a table says that it is local. */
function byVerb(command: Command, valued?: string): Effect {
  const { operation, subject } = verbInCommand(command, valued);
  const { class: effectClass, ruleMatches } = classifyAct(operation, subject);
  const namesOnly = operation?.verb === "list" || operation?.verb === "describe";
  const details: EffectDetails = {};
  if (effectClass === "write") details.rule = SHELL_RULES.infrastructure;
  if (effectClass === "read" && ruleMatches.length > 0 && !namesOnly) details.rule = SHELL_RULES.secretRead;
  return command.asEffect(effectClass, details);
}

/** Copying to a bucket sends, and copying from one only writes a file. */
function transfer(command: Command, operands: string[]): Effect | undefined {
  const start = operands.slice(0, 2).findIndex((word) => word === "cp" || word === "copy");
  const [source, destination, ...others] = operands.slice(start + 1);
  if (start === -1 || !source?.concat(destination ?? "").includes("://") || !destination || others[0]) return undefined;
  return destination.includes("://")
    ? command.asEffect("send", { target: destination })
    : command.file("write", destination);
}

/** `gh api` and `az rest` take a method, and fields make a POST. */
function rawRequest(command: Command): Effect {
  const hasFields = command.has("-f -F --field --raw-field --input --body");
  const method = command.values("-X --method -m").at(-1)?.toUpperCase() ?? (hasFields ? "POST" : "GET");
  const isQuery = command.args.includes("graphql") && !/mutation|@|--input/.test(command.text);
  return command.asEffect(method === "GET" || isQuery ? "read" : method === "DELETE" ? "destroy" : "send");
}

/** The command that `kubectl exec` or `docker exec` runs in a container. */
function inContainer(command: Command, operands: string[]): Effect[] | undefined {
  const verb = operands.slice(0, 2).find((word) => word === "exec" || word === "run");
  if (!verb || !/^(kubectl|oc|k|docker|podman|nerdctl|docker-compose)$/.test(command.program)) return undefined;
  const after = command.withArgs(command.args.slice(command.args.indexOf(verb) + 1));
  const [place = "", ...rest] = after.rest(
    "-n --namespace -c --container -e --env -u --user -w --workdir -v --volume -p --name --network",
  );
  const words = rest.includes("--") ? rest.slice(rest.indexOf("--") + 1) : rest;
  if (words.length === 0 || words[0]?.startsWith("-")) return undefined;
  const inner = elsewhere(command.shell.run(words, command.input), place);
  if (verb === "exec") return inner;
  return [
    command.asEffect("write", { rule: SHELL_RULES.infrastructure }),
    ...inner.filter((effect) => effect.class !== "unknown"),
  ];
}

/** A rehearsal changes nothing. `--dry-run=none` is the real thing. */
const isRehearsal = ({ args }: Command): boolean =>
  /^--dry-?run(=(client|server|true))?$/.test(args.findLast((arg) => /^--(no-)?dry-?run/.test(arg)) ?? "") &&
  !args.includes("--");

function serviceProgram(service: Service): Program {
  return (command) => {
    const operands = command.operands(service.valued);
    const contained = inContainer(command, operands);
    if (contained) return contained;
    if (command.program === "bq" && operands[0] === "query") return sqlClient(command, operands.slice(1));
    if (isRehearsal(command)) return [command.asEffect("read")];
    const isRaw = operands[0] === "api" || operands[0] === "rest";
    const effect = isRaw
      ? rawRequest(command)
      : (transfer(command, operands) ?? listed(command, service) ?? byVerb(command, service.valued));
    const revealing =
      command.has("--with-decryption --show-token") || (operands[0] === "config" && command.has("--raw"));
    const ruleMatches = revealing ? [...effect.ruleMatches, { rule: SHELL_RULES.secretRead }] : effect.ruleMatches;
    // A credential that is printed from a local file never crosses the wire.
    const reachesWire = service.overHttp && !ruleMatches.some(({ rule }) => rule === SHELL_RULES.secretRead);
    return [{ ...effect, ruleMatches, reachesWire }];
  };
}

export const CLI_PROGRAMS: Record<string, Program> = Object.assign(
  {},
  ...Object.entries(SERVICES).map(([names, service]) => each(names, serviceProgram(service))),
);

/** A program that no table lists is judged by its verbs, then by its own name, and failing both stays unknown. */
export function unlistedEffects(command: Command): Effect[] {
  const operands = command.operands();
  const effect = byVerb(command);
  const named = verbInName(command.program);
  const isAlone =
    effect.class === "unknown" && named?.verb === splitWords(command.program)[0] && /[_-]/.test(command.program);
  if (named?.class === "destroy" && named.clear) return [command.asEffect("destroy")];
  // `find_file x` and `Get-Content x` carry their verb in their name.
  if (isAlone && named?.class === "read" && classifyAct(named, splitWords(command.program)).ruleMatches.length === 0) {
    return reading(command, operands);
  }
  if (effect.class === "read")
    return [effect, ...reading(command, operands).filter(({ ruleMatches }) => ruleMatches[0])];
  const worksOnSource =
    operands.some((operand) => SOURCE_FILE.test(operand)) ||
    /^(build|test|compile|format|fmt)$/.test(operands[0] ?? "");
  return [worksOnSource && /^(unknown|write)$/.test(effect.class) ? command.runsCode() : effect];
}
