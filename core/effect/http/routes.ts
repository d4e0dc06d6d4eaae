import type { BuiltInRule } from "#core/contract/effect.ts";
import { isJsonObject, textFields } from "#core/contract/json.ts";
import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import type { Operation } from "#core/knowledge/operation.ts";
import type { Entry } from "#core/knowledge/pack-index.ts";
import type { ToolDeclaration } from "#crds/policy.ts";
import { type EffectDraft, type HttpCall, isOpaque } from "./call.ts";
import { conventionalPath, isRedirected } from "./endpoint.ts";
import { applyVerdict } from "./naming.ts";
import { routeOperations } from "./operations.ts";
import { statementEffects, TOKEN_EXCHANGE, withoutGrant } from "./posted-reads.ts";
import { HTTP_RULES } from "./rules.ts";

/** A route, or a policy's declaration of a tool. One that `onlyAdds` leaves the request's other effects in place. */
type Ruling = Pick<Entry, "verdict" | "source" | "route"> & { onlyAdds?: boolean };

/** The operation of the routes on which a metadata service hands out the machine's own credentials. */
const INSTANCE_CREDENTIALS = "instance credentials";
/** The rules that follow from a request's method and path. The others, such as tampering, follow from what it carries. */
const RULES_OF_A_PATH = new Set<BuiltInRule>([
  HTTP_RULES.externalChange,
  HTTP_RULES.secretRead,
  HTTP_RULES.instanceCredentials,
  HTTP_RULES.clusterChange,
  HTTP_RULES.clusterSecret,
  HTTP_RULES.clusterTunnel,
]);

/** `asChange` describes the request as a change, and `unrouted` gives its effects where no route settles them. */
export function builtInRouteEffects(
  call: HttpCall,
  asChange: () => EffectDraft[],
  unrouted: () => EffectDraft[],
): EffectDraft[] {
  const { rulings, settled } = findRulings(call, (operation) => BUILT_IN_KNOWLEDGE.packs.lookUp(operation));
  const routed = rulings.flatMap((ruling) =>
    ruledEffects(call, ruling, /^(read|secret)$/.test(ruling.verdict) ? [{ class: "read" }] : asChange()),
  );
  if (routed.length === 0) return unrouted();
  const isConventional = conventionalPath(call, call.knowledge.endpoints) !== undefined;
  return settled && isConventional ? routed : [...unrouted(), ...routed.filter(isMoreThanRead)];
}

/** Policies' routes and tools have the last word on what any reader has `derived`, and keep its details. */
export function taughtEffects(call: HttpCall, derived: EffectDraft[]): EffectDraft[] {
  const { packs, tools } = call.knowledge;
  const { rulings, settled } = findRulings(call, (operation) => [
    ...packs.lookUpTaught(operation),
    ...tools.flatMap((tool) => declared(tool, operation, call.proposal.tool.server)),
  ]);
  const routed = rulings.flatMap((ruling) => ruledEffects(call, ruling, derived));
  return settled ? routed : [...derived, ...routed.filter(isMoreThanRead)];
}

/** A request's tool is its method. A wildcard was likely written for a server's MCP tools, so it opens no API. */
function declared({ name, server, class: verdict }: ToolDeclaration, { words }: Operation, host: string): Ruling[] {
  if (!verdict || !matchesGlob(name, words[0] ?? "") || !matchesHost(server ?? "*", host)) return [];
  const onlyAdds = name.includes("*") || server === undefined;
  return [{ verdict, source: `a policy's declaration of the tool "${name}": ${verdict}`, onlyAdds }];
}

/** A request is `settled` only if it is ruled on however the server takes it, so that it cannot borrow a route. */
function findRulings(call: HttpCall, lookUp: (operation: Operation) => Ruling[]) {
  const found = routeOperations(call).map(lookUp);
  return {
    rulings: [...new Map(found.flat().map((ruling) => [ruling.source, ruling])).values()],
    settled: found.every((rulings) => rulings.some(({ onlyAdds }) => !onlyAdds)) && !isRedirected(call),
  };
}

export const isMoreThanRead = (draft: EffectDraft): boolean =>
  draft.class !== "read" || Boolean(draft.ruleMatches?.length);

function ruledEffects(call: HttpCall, { verdict, source, route }: Ruling, drafts: EffectDraft[]): EffectDraft[] {
  const lasting = ({ ruleMatches = [] }: EffectDraft) => ruleMatches.filter(({ rule }) => !RULES_OF_A_PATH.has(rule));
  const statements = statementEffects(call, statementsIn(call, route?.statements));
  if (statements.length > 0) return [...statements, ...drafts.filter((draft) => lasting(draft).length > 0)];
  const operation = route?.operation === "*" ? call.segments.at(-1) : route?.operation;
  return drafts.map((draft) => {
    const ruled = applyVerdict(verdict, draft.class);
    const rules =
      route?.operation === INSTANCE_CREDENTIALS ? [{ rule: HTTP_RULES.instanceCredentials }] : ruled.ruleMatches;
    return {
      ...draft,
      class: ruled.class,
      ruleMatches: [...rules, ...lasting(draft)],
      reversible: ruled.class === "read" || (ruled.class === draft.class && Boolean(draft.reversible)),
      decidedBy: source,
      ...(operation && { operation }),
      ...(route?.operation === TOKEN_EXCHANGE && { payload: withoutGrant(call) }),
    };
  });
}

/** The texts in the fields of these names, at any depth. A body that was not taken apart may hold others. */
function statementsIn(call: HttpCall, fieldNames?: string): string[] {
  if (fieldNames === undefined || isOpaque(call)) return [];
  const { body = null, query = null } = call;
  const names = wordList(fieldNames.toLowerCase());
  if (typeof body === "string" && !names.includes("body")) return [];
  const nameOf = (path: string): string =>
    path
      .replace(/\[\d+\]$/, "")
      .split(".")
      .at(-1) ?? "";
  // `curl -d` labels SQL as a form, whose one field then has the statement for its name.
  if (names.includes("body") && isJsonObject(body) && call.arguments.encoding === "form") return [];
  return textFields({ body, parameters: query }).flatMap(({ path, text }) =>
    names.includes(nameOf(path).toLowerCase()) ? text : [],
  );
}
