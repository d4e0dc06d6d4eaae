import { isJsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseLeniently } from "#core/contract/parse-json.ts";
import type { Call, Codec, ReplyChecks, Submit } from "../../pipeline/codec.ts";
import { unscannable } from "../../pipeline/outcomes.ts";
import { withHeader } from "../../transport/headers.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { MAX_MESSAGE_BYTES, readUpTo, tooLarge } from "../body.ts";
import { relayResult } from "../http/result.ts";
import { respondWhole, write } from "../respond.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import type { ToolCatalog } from "./catalog.ts";
import { toolLister } from "./list-tools.ts";
import { type Message, parseMessages } from "./messages.ts";
import { checkMirrors } from "./mirrored-headers.ts";
import { PendingRequests, type SentMessage } from "./pending-requests.ts";
import { batchProposal, type DecodedMessage, decodeMessage, toolName } from "./proposals.ts";
import { Responder } from "./responder.ts";
import { type ResponseContext, screenEvent, screenMessages } from "./server-messages.ts";
import { type Sessions, sessionKey } from "./sessions.ts";

/** Drops a byte order mark, as clients do. */
const utf8 = new TextDecoder();

export interface McpPorts {
  catalog: ToolCatalog;
  sessions: Sessions;
  submit: Submit;
  /** False where only the request's own form suggests MCP. */
  isMcpEndpoint: boolean;
}

/** A POST of one MCP message, or of a batch. */
export class McpCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #request: AgentRequest;
  readonly #ports: McpPorts;
  readonly #responder: Responder;
  /** The server's lasting URL. On the legacy transport that is the stream's, since the other changes with each session. */
  readonly #server: URL;
  readonly #session: string;
  #messages: Message[] = [];
  #sent: SentMessage[] = [];
  #pending?: PendingRequests;

  constructor(request: AgentRequest, ports: McpPorts) {
    const { url, headers, signal } = request.exchange;
    this.signal = signal;
    this.#request = request;
    this.#ports = ports;
    this.#responder = new Responder(request.exchange, ports.sessions.legacyStream(url));
    this.#server = this.#responder.legacy?.server ?? url;
    this.#session = sessionKey(url, headers["mcp-session-id"]);
  }

  async decode(): Promise<Call> {
    const { exchange, body } = this.#request;
    try {
      const value = await body.json();
      this.#responder.batch = Array.isArray(value);
      this.#messages = parseMessages(value);
    } catch (error) {
      await this.#readIds();
      throw error;
    }
    for (const message of this.#messages) checkMirrors(exchange.headers, message);
    return this.#call(false);
  }

  undecoded(): Call {
    return this.#request.undecoded();
  }

  beforeSend(results: ReplyChecks): void {
    const { catalog, sessions, isMcpEndpoint } = this.#ports;
    this.#pending = new PendingRequests(this.#sent, {
      results,
      learnTools: (tools) => isMcpEndpoint && catalog.learn(this.#server, tools, this.#request.exchange.headers),
      refuse: (outcome) => this.refuse(outcome),
    });
    if (this.#responder.legacy) sessions.park(this.#session, this.#pending);
    for (const { method, params } of this.#messages) {
      if (method === "notifications/cancelled")
        sessions.parked(this.#session, params?.requestId)?.cancel(params?.requestId);
    }
  }

  async relay(reply: Reply, results: ReplyChecks): Promise<void> {
    const { catalog, sessions } = this.#ports;
    const pending = this.#pending as PendingRequests;
    const issued = reply.headers["mcp-session-id"];
    if (issued) sessions.issued(sessionKey(this.#request.exchange.url, issued));
    const context = { server: this.#server, session: this.#session, results, pending, catalog, sessions };
    if (!results.enforced && this.#sent.length === 0) await relayResult(this.#request, reply, results);
    else if (isEventStream(reply.headers["content-type"])) await this.#relayEvents(reply, context);
    else await this.#relayWhole(reply, context);
    // An answer on another stream may take an hour, and the request has no more need of its room.
    await this.#request.body.release();
    await pending.settled;
  }

  refuse(outcome: Outcome): void {
    const sent = this.#sent.length > 0 ? this.#pending : undefined;
    this.#responder.refuse(sent?.abandon() ?? this.#messages, outcome);
  }

  async #call(refresh: boolean): Promise<Call> {
    const { exchange, body } = this.#request;
    const parts = await Promise.all(this.#messages.map((message) => this.#decodeMessage(message, refresh)));
    this.#sent = parts;
    const only = parts.length === 1 ? parts[0] : undefined;
    const to = { server: this.#server, headers: exchange.headers };
    // ReplyChecks are scanned, so they are asked for plain.
    const headers = withHeader(exchange.headers, "accept-encoding", "identity");
    return {
      proposal: only?.proposal ?? batchProposal(to, parts),
      continues: only?.continues,
      request: this.#request.outgoing({ headers, body: await body.bytes() }),
      reread: () => this.#call(true),
    };
  }

  async #decodeMessage(message: Message, refresh: boolean): Promise<DecodedMessage> {
    const { catalog, submit, isMcpEndpoint } = this.#ports;
    const to = { server: this.#server, headers: this.#request.exchange.headers };
    const name = toolName(message);
    // Asking for a list of tools is a POST, which anywhere else could fire a webhook.
    if (name === undefined || !isMcpEndpoint) return decodeMessage(to, message);
    const list = toolLister({ request: this.#request, call: message, legacy: this.#responder.legacy, catalog, submit });
    return decodeMessage(to, message, await catalog.lookUp(this.#server, name, list, refresh));
  }

  /** A client waits for an answer with its own id, so even a request that is too ambiguous to judge gets one. */
  async #readIds(): Promise<void> {
    const sent = await this.#request.body
      .whole()
      .then((bytes) => parseLeniently(String(bytes)))
      .catch(() => undefined);
    this.#responder.batch = Array.isArray(sent);
    this.#messages = [sent].flat().filter(isJsonObject) as Message[];
  }

  async #relayWhole(reply: Reply, context: Required<ResponseContext>): Promise<void> {
    const { pending } = context;
    const { status, headers } = reply;
    const whole = await readUpTo(reply.body, MAX_MESSAGE_BYTES);
    if (!whole || (headers["content-encoding"] ?? "identity") !== "identity") {
      discard(reply);
      const cause = whole ? "it is compressed, although that was declined" : tooLarge("it", MAX_MESSAGE_BYTES).message;
      return pending.withhold(unscannable(cause));
    }
    const text = utf8.decode(whole);
    const screened = await screenMessages(text, context);
    if (screened.dropped) return pending.withhold(screened.dropped);
    respondWhole(this.#request.exchange, status, headers, screened.text === text ? whole : screened.text);
    // On the legacy transport, a POST that is accepted is answered on the stream.
    if (!this.#responder.legacy || status >= 300) pending.giveUp(status < 300 ? "nothing" : "failed");
  }

  async #relayEvents(reply: Reply, context: Required<ResponseContext>): Promise<void> {
    const { pending, sessions, session } = context;
    const sink = this.#responder.openStream(reply);
    let resumable = false;
    try {
      for await (const event of sseEvents(reply.body)) {
        resumable ||= Boolean(event.message?.id);
        const shown = await screenEvent(event, context);
        if (sink.writableEnded) return;
        await write(sink, shown, this.signal);
      }
      if (resumable) sessions.park(session, pending);
      else pending.lose("the stream ended before the answer");
    } catch (error) {
      pending.lose(error);
    }
    sink.end();
  }
}
