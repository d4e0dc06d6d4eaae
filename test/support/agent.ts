import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { fetch, ProxyAgent } from "undici";
import type { Sidecar } from "#trial/workload.ts";

export function fetchThrough({ proxyUrl, caFile }: Sidecar) {
  const dispatcher = new ProxyAgent({ uri: proxyUrl, requestTls: { ca: readFileSync(caFile) } });
  return (url, init = {}) => fetch(url, { ...init, dispatcher });
}

/** A result in the words of a test: CB4A's outcome, or `ran` with the tool's own text. */
export const outcomeOf = (result) =>
  result._meta?.["cb4a.io/outcome"] ?? { status: "ran", text: result.content[0]?.text };

/** The official MCP client behind a sidecar. */
export async function connectAgent(sidecar: Sidecar, serverUrl: string, headers = {}) {
  const through = fetchThrough(sidecar);
  const client = new Client({ name: "agent", version: "1.0.0" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(serverUrl), { fetch: through, requestInit: { headers } }),
  );
  const call = async (name, args) => outcomeOf(await client.callTool({ name, arguments: args }));
  return {
    sidecar,
    client,
    call,
    fetch: through,
    namespace: sidecar.pod.metadata.namespace,
    email: (to, body = "Hello") => call("send_email", { to, body }),
  };
}
