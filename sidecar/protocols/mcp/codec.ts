import type { Outcome } from "#core/contract/outcome.ts";
import type { Abortable } from "#runtime/abort.ts";
import type { Call, Codec, ReplyChecks, Submit } from "../../pipeline/codec.ts";
import { withHeader } from "../../transport/headers.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import type { ToolCatalog } from "./catalog.ts";
import { toolLister } from "./list-tools.ts";
import { cancelledIds, type Message, parseMessages } from "./messages.ts";
import { checkMirrors } from "./mirrored-headers.ts";
import { OpenPost } from "./open-post.ts";
import { PendingRequests, type SentMessage } from "./pending-requests.ts";
import { batchProposal, type DecodedMessage, decodeMessage, toolName } from "./proposals.ts";
import { Responder } from "./responder.ts";
import { relayAnswers } from "./response.ts";
import { type Sessions, sessionKey } from "./sessions.ts";

export interface McpPorts {
  catalog: ToolCatalog;
  sessions: Sessions;
  submit: Submit;
  /** False where only the request's own form suggests MCP. */
  isMcpEndpoint: boolean;
}

/** A POST of one MCP message, or of a batch. */
export class McpCodec implements Codec {
  readonly signal: Abortable;
  readonly #request: AgentRequest;
  readonly #ports: McpPorts;
  readonly #post: OpenPost;
  readonly #responder: Responder;
  /** The server's lasting URL. On the legacy transport that is the stream's, since the other changes with each session. */
  readonly #server: URL;
  readonly #session: string;
  #messages: Message[] = [];
  #sent: SentMessage[] = [];
  #pending?: PendingRequests;

  constructor(request: AgentRequest, ports: McpPorts) {
    const { url, headers } = request.exchange;
    this.#post = new OpenPost(request.exchange);
    this.signal = this.#post.signal;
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
    // A cancellation only ever stops a call, so it need not wait to be judged.
    for (const id of cancelledIds(this.#messages)) this.#ports.sessions.cancel(this.#session, id);
    this.#post.read(this.#messages);
    this.#ports.sessions.opened(this.#session, this.#post);
    return this.#call(false);
  }

  undecoded(): Call {
    return this.#request.undecoded();
  }

  keepAlive(): void {
    if (this.signal.aborted) return;
    const responder = this.#responder;
    responder.keepWaiting(this.#messages, () => this.#post.progress.next());
    // The POST has had its 202, and from now on the client waits on the session's stream.
    if (responder.legacy && responder.committed) this.#post.releaseConnection();
  }

  beforeSend(results: ReplyChecks): void {
    const { catalog, sessions, isMcpEndpoint } = this.#ports;
    this.#post.sent();
    this.#pending = new PendingRequests(this.#sent, {
      results,
      learnTools: (tools) => isMcpEndpoint && catalog.learn(this.#server, tools, this.#request.exchange.headers),
      refuse: (outcome) => this.refuse(outcome),
    });
    if (this.#responder.legacy) sessions.park(this.#session, this.#pending);
    for (const id of cancelledIds(this.#messages)) sessions.parked(this.#session, id)?.cancel(id);
  }

  async relay(reply: Reply, results: ReplyChecks): Promise<void> {
    const { catalog, sessions } = this.#ports;
    const [pending, post] = [this.#pending as PendingRequests, this.#post];
    const issued = reply.headers["mcp-session-id"];
    if (issued) sessions.issued(sessionKey(this.#request.exchange.url, issued));
    const context = { server: this.#server, session: this.#session, results, pending, post, catalog, sessions };
    if (!results.enforced && this.#sent.length === 0) await relayResult(this.#request, reply, results);
    else await relayAnswers(reply, this.#request, this.#responder, context);
    // An answer on another stream may take an hour, and the request has no more need of its room.
    await this.#request.body.release();
    await pending.settled;
    this.#close();
  }

  refuse(outcome: Outcome): void {
    const sent = this.#sent.length > 0 ? this.#pending : undefined;
    this.#responder.refuse(sent?.abandon() ?? this.#messages, outcome, this.#post.cancelled);
    this.#close();
  }

  #close(): void {
    this.#post.releaseConnection();
    this.#ports.sessions.closed(this.#session, this.#post);
  }

  async #call(refresh: boolean): Promise<Call> {
    const { exchange, body } = this.#request;
    const parts = await Promise.all(this.#messages.map((message) => this.#decodeMessage(message, refresh)));
    this.#sent = parts;
    const only = parts.length === 1 ? parts[0] : undefined;
    const to = { server: this.#server, headers: exchange.headers };
    // Results are scanned, so they are asked for plain.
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
    const { body } = this.#request;
    const { batch = false, messages = [] } =
      (await body
        .whole()
        .then((bytes) => bytes && body.thread.run("ids", bytes))
        .catch(() => undefined)) ?? {};
    this.#responder.batch = batch;
    this.#messages = messages;
  }
}
