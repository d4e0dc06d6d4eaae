import { isUtf8 } from "node:buffer";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { isGraphqlStart, messageProposal, NAMES_NO_ACT } from "#core/effect/http/socket-message.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { readJson } from "../mcp/messages.ts";
import { replyTo } from "../mcp/replies.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../sizes.ts";
import { type Frame, isMessage, textFrame } from "./frame.ts";
import type { OpenSocket } from "./open-socket.ts";

/** One message from the agent, on a socket that is not MCP's. It is over once it has been written. */
export class MessageCodec implements Codec {
  readonly signal: AbortSignal;
  readonly within: Codec;
  readonly #frame: Frame;
  readonly #socket: OpenSocket;
  #results?: ReplyChecks;

  constructor(frame: Frame, socket: OpenSocket) {
    this.signal = socket.signal;
    this.within = socket.opening.codec;
    this.#frame = frame;
    this.#socket = socket;
  }

  async decode(): Promise<Call> {
    const { data } = this.#frame;
    if (data.length > MAX_MESSAGE_BYTES) throw tooLarge("the message", MAX_MESSAGE_BYTES);
    return this.#call(data);
  }

  undecoded(): Call {
    return this.#call(Buffer.alloc(0));
  }

  /** Nobody is left to wait, and what is behind this message must not overtake it. */
  keepAlive(): void {
    if (this.#socket.agentClosed) this.#socket.end();
  }

  beforeSend(results: ReplyChecks): void {
    this.#results = results;
  }

  async relay(): Promise<void> {}

  refuse(outcome: Outcome): void {
    const socket = this.#socket;
    const message = isMessage(this.#frame) ? readJson(this.#frame.data.toString()) : undefined;
    const error = isJsonObject(message) ? errorFor(message, outcome) : undefined;
    if (error) void socket.agent.send(textFrame(stringifyJson(error)));
    else if (!this.signal.aborted) socket.refuse(outcome);
  }

  #call(data: Buffer): Call {
    const frame = this.#frame;
    const isOpaque = isMessage(frame) && !isUtf8(frame.data);
    const uninspected = isOpaque ? "what a binary message means; only the text in it was scanned" : undefined;
    return {
      proposal: messageProposal(this.#socket.opening.proposal, frame.kind, data),
      request: this.#socket.request(frame, () => void this.#results?.done({ uninspected })),
      basis: ({ effects }) => effects.find(({ decidedBy }) => decidedBy === NAMES_NO_ACT)?.decidedBy,
    };
  }
}

/** GraphQL's two subprotocols and JSON-RPC can fail one request and go on. */
function errorFor(message: JsonObject, outcome: Outcome): JsonObject | undefined {
  const { id } = message;
  if (id === undefined) return undefined;
  if (message.jsonrpc === "2.0" && "method" in message) return replyTo({ id }, outcome);
  if (!isGraphqlStart(message)) return undefined;
  const error = { message: outcome.message, extensions: { cb4a: outcome as Json } };
  // The older subprotocol begins an operation with `start`, and takes one error where the newer takes a list.
  return { id, type: "error", payload: message.type === "start" ? error : [error] };
}
