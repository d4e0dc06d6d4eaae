import type { RequestHead } from "#core/effect/http/endpoint.ts";
import { conventionalPath } from "#core/effect/http/endpoint.ts";
import type { Endpoint } from "#crds/policy.ts";
import type { Codec, Submit } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { isEventStream } from "../sse.ts";
import { ToolCatalog } from "./catalog.ts";
import { McpCodec } from "./codec.ts";
import { speaksMcp } from "./messages.ts";
import { Sessions, sessionKey } from "./sessions.ts";
import { McpStreamCodec } from "./stream-codec.ts";

/** MCP over Streamable HTTP (the 2025 revisions and 2026-07-28) and over the legacy HTTP+SSE transport. */
export class McpProtocol {
  readonly catalog = new ToolCatalog();
  readonly #sessions = new Sessions();
  readonly #submit: Submit;

  constructor(submit: Submit) {
    this.#submit = submit;
  }

  /** On the legacy transport, an MCP endpoint's own stream names the URL that takes its messages. */
  announcedProtocol(head: RequestHead, declared: Endpoint[]): "MCP" | undefined {
    const isAnnounced = this.#sessions.legacyStream(head.url)?.isMcpEndpoint;
    return isAnnounced && conventionalPath(head, declared) !== undefined ? "MCP" : undefined;
  }

  /** Absent if the request does not have MCP's form. */
  async codecFor(request: AgentRequest, isMcpEndpoint: boolean): Promise<Codec | undefined> {
    const { method, url, headers } = request.exchange;
    if (headers["content-encoding"]) return undefined;
    const ports = { catalog: this.catalog, sessions: this.#sessions, submit: this.#submit, isMcpEndpoint };
    if (method === "POST")
      return (await holdsMessages(request, isMcpEndpoint)) ? new McpCodec(request, ports) : undefined;
    const listens = method === "GET" && isEventStream(headers.accept);
    // A DELETE with a made-up session is no housekeeping.
    const ends = method === "DELETE" && this.#sessions.wasIssued(sessionKey(url, headers["mcp-session-id"]));
    return (listens || (ends && isMcpEndpoint)) && !request.hasBody ? new McpStreamCodec(request, ports) : undefined;
  }
}

async function holdsMessages({ exchange: { headers }, body }: AgentRequest, isMcpEndpoint: boolean): Promise<boolean> {
  if (!headers["content-type"]?.includes("json")) return false;
  const announced = "mcp-session-id" in headers || "mcp-protocol-version" in headers;
  if (!announced && !(await body.whole())?.includes('"jsonrpc"')) return false;
  // What cannot be parsed is MCP's too, so that its sender gets the error in a form that it reads.
  return body.json().then(speaksMcp, () => isMcpEndpoint);
}
