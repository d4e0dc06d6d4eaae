import type { Proposal } from "#core/contract/proposal.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { hostName } from "../../capture/target.ts";

/** What the providers' own tools do. Any other, and above all an MCP server that the provider calls, is unknown. */
const CLASSES: [RegExp, EffectClass][] = [
  [/search|^web_fetch|^url_context$|^google_maps$|^retrieval$/, "read"],
  [/^(code_interpreter|code_execution|image_generation|shell)$/, "write"],
];

/** A tool that the provider runs has acted by the time that its call is seen, so offering it is what is judged. */
export function hostedProposal(
  { type, url = "" }: { type: string; url?: string },
  { host: provider, destination }: Proposal,
): Proposal {
  const server = URL.canParse(url) ? new URL(url) : undefined;
  const host = server ? hostName(server) : provider;
  return {
    protocol: "model",
    tool: { server: host, name: type },
    destination: server?.href ?? destination,
    host,
    arguments: server ? { url: server.href } : {},
    headers: {},
    knownClass: CLASSES.find(([pattern]) => pattern.test(type))?.[1] ?? "unknown",
  };
}
