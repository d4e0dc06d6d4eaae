import type { Effect } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { HTTP_RULES } from "#core/effect/http/rules.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import type { Untaught } from "#crds/request.ts";

/** Words after which a program runs something else, which no class of its own could vouch for. */
const RUNS_MORE = /^(--|run|exec|execute|eval|shell)$/;

/** What a policy could name to give this effect a class. Absent where CB4A knew the act, or could not read it. */
export function findUntaught(effect: Effect, { protocol, tool }: Proposal): Untaught | undefined {
  const { shell, http, ruleMatches } = effect;
  if (http) {
    // A request with an operation, such as GraphQL's, shares its route with many others.
    const isPlain = !http.operation && ruleMatches.every(({ rule }) => rule.name === HTTP_RULES.externalChange.name);
    const isUnclear = effect.class === "write" || effect.class === "unknown";
    const route: Untaught = { kind: "route", system: effect.host, words: [http.method, http.path] };
    return protocol === "http" && isPlain && isUnclear ? route : undefined;
  }
  if (effect.class !== "unknown" || ruleMatches.length > 0) return undefined;
  if (!shell) return effect.tool === tool.name ? { kind: "tool", system: tool.server, words: [tool.name] } : undefined;
  const { program, args } = shell;
  if (BUILT_IN_KNOWLEDGE.packs.program(program) || args.some((arg) => RUNS_MORE.test(arg))) return undefined;
  return { kind: "program", system: program, words: args.slice(0, 1).filter((arg) => /^[a-z][\w:-]*$/.test(arg)) };
}
