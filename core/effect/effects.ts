import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject } from "#core/contract/json.ts";
import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import type { ToolDeclaration } from "#crds/policy.ts";
import { httpEffects } from "./http/http.ts";
import { wireEffects } from "./sql/wire.ts";
import { toolEffects } from "./tool/tool.ts";

export const MAX_EFFECTS = 2000;
/** Parts may share their text, and each is scanned on its own, so the sum has a limit too. */
export const MAX_EFFECT_TEXT = 64_000_000;

/**
 * Splits a call, with its arguments resolved, into at least one effect. `added` is knowledge that may add effects, and
 * take none away. Throws `InvalidInput`.
 */
export function deriveEffects(proposal: Proposal, knowledge: Knowledge, added?: Knowledge): Effect[] {
  const own = readCall(proposal, knowledge);
  const effects = added ? [...own, ...without(own, readCall(proposal, added))] : own;
  if (effects.length > MAX_EFFECTS) throw new InvalidInput(`the call has over ${MAX_EFFECTS} parts: split it up`);
  if (effects.length > 1 && totalTextLength(effects) > MAX_EFFECT_TEXT)
    throw new InvalidInput("the call's parts are too large: split it up");
  return effects;
}

const totalTextLength = (effects: Effect[]): number =>
  effects.flatMap(({ text, payload }) => [{ text }, ...payload]).reduce((sum, { text }) => sum + text.length, 0);

function without(known: Effect[], others: Effect[]): Effect[] {
  const identity = ({ class: effectClass, target, summary, reachesWire, ruleMatches }: Effect): string =>
    JSON.stringify([effectClass, target, summary, reachesWire, ruleMatches.map(({ rule }) => rule.name)]);
  const seen = new Set(known.map(identity));
  return others.filter((effect) => !seen.has(identity(effect)));
}

function readCall(proposal: Proposal, knowledge: Knowledge): Effect[] {
  if (proposal.protocol === "postgres") return wireEffects(proposal, knowledge);
  const { name, server } = proposal.tool;
  const declarations = knowledge.tools.filter(
    (declaration) => matchesGlob(declaration.name, name) && matchesHost(declaration.server ?? "*", server),
  );
  if (proposal.protocol !== "mcp" && proposal.protocol !== "model") {
    const declared = declarations.flatMap((declaration) => declaredFieldEffects(proposal, knowledge, declaration));
    return [...httpEffects(proposal, knowledge), ...declared];
  }
  const known = proposal.knownClass && { name, class: proposal.knownClass };
  // Where declarations disagree, the call has the effects of each, so the strictest wins.
  return (declarations.length > 0 ? declarations : [known]).flatMap((one) => toolEffects(proposal, knowledge, one));
}

/** The fields of a request that a declaration gives a part, such as a command, add what they would do in a tool. */
function declaredFieldEffects(proposal: Proposal, knowledge: Knowledge, declaration: ToolDeclaration): Effect[] {
  const names = Object.values(declaration.arguments ?? {});
  return [proposal.arguments?.query, proposal.arguments?.body].filter(isJsonObject).flatMap((part) => {
    const fields = Object.entries(part).filter(([name]) => names.includes(name));
    const call = { ...proposal, arguments: Object.fromEntries(fields) };
    return fields.length > 0 ? toolEffects(call, knowledge, { class: "read", ...declaration }) : [];
  });
}
