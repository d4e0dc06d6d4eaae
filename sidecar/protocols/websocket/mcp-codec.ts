import { isUtf8 } from "node:buffer";
import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson, parseLeniently } from "#core/contract/parse-json.ts";
import { messageProposal } from "#core/effect/http/socket-message.ts";
import type { Abortable } from "#runtime/abort.ts";
import { deferred } from "#runtime/deferred.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { sidecarBusy } from "../../pipeline/outcomes.ts";
import type { ListTools } from "../mcp/catalog.ts";
import { cancelledIds, idKey, isRequest, type Message, parseMessages } from "../mcp/messages.ts";
import { OpenPost } from "../mcp/open-post.ts";
import { PendingRequests, type SentMessage } from "../mcp/pending-requests.ts";
import { batchProposal, type DecodedMessage, decodeMessage, toolName } from "../mcp/proposals.ts";
import { replyTo } from "../mcp/replies.ts";
import type { ResponseContext } from "../mcp/server-messages.ts";
import { type Frame, textFrame } from "./frame.ts";
import type { OpenSocket } from "./open-socket.ts";

export interface McpSession extends Pick<ResponseContext, "server" | "session" | "catalog" | "sessions"> {
  hasRoom: boolean;
  lister(call: Message): ListTools;
}

/** One MCP message, or a batch, on a socket. Its call lasts until the answers have come. */
export class McpMessageCodec implements Codec {
  readonly signal: Abortable;
  readonly #frame: Frame;
  readonly #socket: OpenSocket;
  readonly #mcp: McpSession;
  readonly #post: OpenPost;
  readonly #written = deferred();
  #isBatch = false;
  #messages: Message[] = [];
  #sent: SentMessage[] = [];
  #pending?: PendingRequests;

  constructor(frame: Frame, socket: OpenSocket, mcp: McpSession) {
    this.#post = new OpenPost(socket);
    this.signal = this.#post.signal;
    this.#frame = frame;
    this.#socket = socket;
    this.#mcp = mcp;
  }

  get written(): Promise<void> {
    return this.#written.promise;
  }

  async decode(): Promise<Call> {
    const { sessions, session, hasRoom } = this.#mcp;
    this.#read();
    // A cancellation only ever stops a call, so it need not wait to be judged.
    for (const id of cancelledIds(this.#messages)) sessions.cancel(session, id);
    if (!hasRoom && this.#messages.some(isRequest)) throw sidecarBusy("too many calls are open on this socket");
    this.#post.read(this.#messages);
    sessions.opened(session, this.#post);
    return this.#call(false);
  }

  undecoded(): Call {
    const proposal = messageProposal(this.#socket.opening.proposal, this.#frame.kind, Buffer.alloc(0));
    return { proposal, request: this.#request() };
  }

  keepAlive(): void {
    if (!this.signal.aborted) for (const notification of this.#post.progress.next()) this.#tell(notification);
  }

  beforeSend(results: ReplyChecks): void {
    const { catalog, server, sessions, session } = this.#mcp;
    this.#post.sent();
    this.#pending = new PendingRequests(this.#sent, {
      results,
      learnTools: (tools) => catalog.learn(server, tools, this.#socket.opening.proposal.headers),
      refuse: (outcome) => this.refuse(outcome),
    });
    sessions.park(session, this.#pending);
    for (const id of cancelledIds(this.#messages)) sessions.parked(session, id)?.cancel(id);
  }

  async relay(): Promise<void> {}

  refuse(outcome: Outcome): void {
    const requests = this.#messages.filter(isRequest);
    // A notification has no answer in which to say it.
    if (requests.length === 0 && !this.signal.aborted) this.#socket.refuse(outcome);
    const unanswered = this.#pending?.abandon() ?? requests;
    const waiting = unanswered.filter(({ id }) => !this.#post.cancelled.has(idKey(id)));
    const replies = waiting.map((request) => replyTo(request, outcome));
    if (replies[0]) this.#tell(this.#isBatch ? replies : replies[0]);
  }

  close(): void {
    this.#post.releaseConnection();
    this.#mcp.sessions.closed(this.#mcp.session, this.#post);
  }

  #read(): void {
    const text = this.#frame.data.toString();
    try {
      if (!isUtf8(this.#frame.data)) throw new InvalidInput("the message is not UTF-8");
      const value = parseJson(text);
      this.#isBatch = Array.isArray(value);
      this.#messages = parseMessages(value);
    } catch (error) {
      this.#readIds(text);
      throw error;
    }
  }

  /** A client waits for an answer with its own id, so even a request that is too ambiguous to judge gets one. */
  #readIds(text: string): void {
    try {
      const sent = parseLeniently(text);
      this.#isBatch = Array.isArray(sent);
      this.#messages = [sent].flat().filter(isJsonObject) as Message[];
    } catch {
      this.#messages = [];
    }
  }

  async #call(refresh: boolean): Promise<Call> {
    const { server, catalog, lister } = this.#mcp;
    const to = { server, headers: this.#socket.opening.proposal.headers };
    const decode = async (message: Message): Promise<DecodedMessage> => {
      const name = toolName(message);
      const definition = name === undefined ? undefined : await catalog.lookUp(server, name, lister(message), refresh);
      return decodeMessage(to, message, definition);
    };
    const parts = await Promise.all(this.#messages.map(decode));
    this.#sent = parts;
    const only = parts.length === 1 ? parts[0] : undefined;
    return {
      proposal: only?.proposal ?? batchProposal(to, parts),
      continues: only?.continues,
      request: this.#request(),
      reread: () => this.#call(true),
    };
  }

  #request(): Call["request"] {
    return this.#socket.request(this.#frame, () => {
      this.#written.resolve();
      return this.#pending?.settled;
    });
  }

  #tell(message: Json): void {
    void this.#socket.agent.send(textFrame(stringifyJson(message)));
  }
}
