import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Role } from "#crds/policy.ts";
import { DETECTOR_RULES } from "./rules.ts";

/** Where several policies give a role, the effect must fit each. */
export function roleBreaches(effect: Effect, proposal: Proposal, roles: Role[]): RuleMatch[] {
  return roles.flatMap((role) =>
    breaches(effect, proposal, role).map((detail) => ({ rule: DETECTOR_RULES.role, detail, tier: role.tier })),
  );
}

function breaches(effect: Effect, proposal: Proposal, { tools, hosts, classes }: Role): string[] {
  const { protocol, tool, host, housekeeping } = proposal;
  const found: string[] = [];
  // A plain request or a handshake has no tool name to match. `hosts` and `classes` govern it.
  const isToolCall = (protocol === "mcp" || protocol === "model") && !housekeeping;
  if (tools && isToolCall && !tools.some((glob) => matchesGlob(glob, tool.name))) found.push(`the tool ${tool.name}`);
  for (const reached of new Set([host, effect.host])) {
    if (hosts && reached && !hosts.some((pattern) => matchesHost(pattern, reached))) found.push(`the host ${reached}`);
  }
  if (classes && !classes.includes(effect.class)) found.push(`an effect of class ${effect.class}`);
  return found;
}
