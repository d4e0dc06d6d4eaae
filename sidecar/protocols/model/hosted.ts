import type { Proposal } from "#core/contract/proposal.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { hostName } from "../../capture/target.ts";
import type { HostedTool } from "./apis/dialect.ts";

/** What the providers' own tools do. Any other, and above all an MCP server that the provider calls, is unknown. */
const CLASSES: [RegExp, EffectClass][] = [
  [/search|^web_fetch|^url_context$|^google_maps$|^retrieval$|^advisor$/, "read"],
  [/^(code_interpreter|code_execution|image_generation|shell|programmatic_tool_calling)$/, "write"],
];

/** A tool that the provider runs has acted by the time that its call is seen, so offering it is what is judged. */
export function hostedProposal(
  { type, url = "", id }: HostedTool,
  { host: provider, destination }: Proposal,
): Proposal {
  const server = URL.canParse(url) ? new URL(url) : undefined;
  const host = server ? hostName(server) : provider;
  return {
    protocol: "model",
    tool: { server: host, name: type },
    destination: server?.href ?? destination,
    host,
    arguments: { ...(server && { url: server.href }), ...(id && { id }) },
    headers: {},
    knownClass: CLASSES.find(([pattern]) => pattern.test(type))?.[1] ?? "unknown",
  };
}
