import type { Effect } from "#core/contract/effect.ts";
import { textFields } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";

/** A handshake or a listing changes nothing, but what it carries leaves the pod like any other text. */
export function housekeepingEffect({ tool, host, arguments: args = {} }: Proposal): Effect {
  const payload = textFields(args);
  return {
    class: "read",
    host,
    target: `${tool.server}/${tool.name}`,
    summary: tool.name,
    reversible: true,
    text: payload.map(({ text }) => text).join("\n"),
    payload,
    ruleMatches: [],
  };
}
