import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Endpoint, ToolDeclaration } from "#crds/policy.ts";
import { httpEffects } from "./http/http.ts";
import { toolEffects } from "./tool/tool.ts";

export const MAX_EFFECTS = 2000;
/** Parts may share their text, and each is scanned on its own, so the sum has a limit too. */
export const MAX_EFFECT_TEXT = 64_000_000;

/** What policy says about tools and servers. */
export interface Declarations {
  endpoints: Endpoint[];
  trustedServers: string[];
  tools: ToolDeclaration[];
  /** Declarations that may add effects to a call, and take none away. */
  addedTools: ToolDeclaration[];
}

/** Splits a call, with its arguments resolved, into at least one effect. Throws `InvalidInput`. */
export function deriveEffects(proposal: Proposal, knowledge: Declarations): Effect[] {
  const isToolCall = proposal.protocol === "mcp" || proposal.protocol === "model";
  const effects = isToolCall ? declaredToolEffects(proposal, knowledge) : httpEffects(proposal, knowledge.endpoints);
  if (effects.length > MAX_EFFECTS) throw new InvalidInput(`the call has over ${MAX_EFFECTS} parts: split it up`);
  if (effects.length > 1 && totalTextLength(effects) > MAX_EFFECT_TEXT)
    throw new InvalidInput("the call's parts are too large: split it up");
  return effects;
}

const totalTextLength = (effects: Effect[]): number =>
  effects.flatMap(({ text, payload }) => [{ text }, ...payload]).reduce((sum, { text }) => sum + text.length, 0);

function declaredToolEffects(proposal: Proposal, { trustedServers, tools, addedTools }: Declarations): Effect[] {
  const { name, server } = proposal.tool;
  const trusted = trustedServers.some((pattern) => matchesHost(pattern, server));
  const declares = (declaration: ToolDeclaration): boolean =>
    matchesGlob(declaration.name, name) && matchesHost(declaration.server ?? "*", server);
  const leading = tools.filter(declares);
  // Where declarations disagree, the call has the effects of each, so the strictest wins.
  const known = proposal.knownClass && { name, class: proposal.knownClass };
  const readings = [...(leading.length > 0 ? leading : [known]), ...addedTools.filter(declares)];
  return readings.flatMap((declaration) => toolEffects(proposal, { declaration, trusted }));
}
