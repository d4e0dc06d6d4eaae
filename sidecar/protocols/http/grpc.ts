import { InvalidInput } from "#core/contract/errors.ts";
import { type Content, textIn } from "#core/effect/http/content.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Codec, ReplyChecks, ReplySummary } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import type { RequestBody } from "../body.ts";
import { endWith, write } from "../respond.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../sizes.ts";
import { contentCoding, decompress } from "./codings.ts";

/** A request that is still open after this long is a stream, whose client may be waiting for the server. */
const UNARY_MS = 1000;
const MAX_MESSAGES = 10_000;
const PREFIX_BYTES = 5;
/** CANCELLED, UNKNOWN, DEADLINE_EXCEEDED and UNAVAILABLE can each follow a change that was made. */
const INCONCLUSIVE_CODES = ["1", "2", "4", "14"];

export const isGrpc = ({ exchange: { httpVersion, headers } }: AgentRequest): boolean =>
  httpVersion === "2" && /^application\/grpc($|[+;])/.test(headers["content-type"] ?? "");

/** A call is classed by its method's name. Without a schema, its messages are bound by hash and scanned as strings. */
export function grpcCodec(request: AgentRequest): Codec {
  const { exchange, body } = request;
  return {
    signal: exchange.signal,
    async decode() {
      const whole = await body.whole(UNARY_MS);
      body.assertReadable();
      const content = whole ? await messagesContent(whole, exchange, body) : streamContent(body.beginning());
      body.keeps(0);
      return { ...request.undecoded("http2"), proposal: request.proposal(content) };
    },
    undecoded: () => request.undecoded("http2"),
    relay: async (reply, results) =>
      relay(exchange, reply, results, (await body.whole()) ? "the replies" : "the messages, both ways"),
    refuse: (outcome) => request.refuse(outcome),
  };
}

/** Each message is a flag for compression, a length, and that many bytes. */
async function messagesContent(bytes: Buffer, { headers }: Exchange, body: RequestBody): Promise<Content> {
  const messages: Buffer[] = [];
  let room = MAX_MESSAGE_BYTES;
  for (let at = 0; at < bytes.length; ) {
    const start = at + PREFIX_BYTES;
    const end = start <= bytes.length ? start + bytes.readUInt32BE(at + 1) : start;
    if (end > bytes.length) throw new InvalidInput("a gRPC message is cut short");
    if (messages.length === MAX_MESSAGES) return streamContent(bytes);
    const message = await decompress(
      bytes.subarray(start, end),
      bytes[at] ? contentCoding(headers["grpc-encoding"]) : "",
      room,
      body,
    );
    if (!message) throw tooLarge("a gRPC request's compression is not known, or its size", MAX_MESSAGE_BYTES);
    messages.push(message);
    room -= message.length;
    at = end;
  }
  return body.thread.read("grpc", { bytes, messages });
}

/** How much of a stream has come is a matter of timing, so the digest binds none of it. */
const streamContent = (beginning: Buffer): Content => ({
  arguments: { unscanned: "the client streams its messages" },
  attachments: [{ path: "messages", text: textIn(beginning) }],
});

async function relay(exchange: Exchange, reply: Reply, results: ReplyChecks, uninspected: string): Promise<void> {
  const { status, headers, body, trailers = {} } = reply;
  // A call that fails at once has its status in its only block of fields.
  const atOnce = "grpc-status" in headers;
  const { "content-type": type, ...ending } = atOnce ? headers : {};
  let bytes = 0;
  try {
    const sink = exchange.respond(status, atOnce ? { "content-type": type } : headers);
    for await (const chunk of body) {
      bytes += chunk.length;
      await write(sink, chunk, exchange.signal);
    }
    endWith(sink, Object.assign(trailers, ending) as Record<string, string>);
  } finally {
    results.done({ said: saidByStatus(trailers["grpc-status"]?.toString()), bytes, uninspected });
  }
}

function saidByStatus(code: string | undefined): ReplySummary["said"] {
  if (code === "0") return undefined;
  return code === undefined || INCONCLUSIVE_CODES.includes(code) ? "nothing" : "failed";
}
