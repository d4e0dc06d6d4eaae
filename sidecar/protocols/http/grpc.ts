import { Readable } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { type Content, sha256, textIn } from "#core/effect/http/content.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Executor } from "../../execute/executor.ts";
import type { Duplexed } from "../../execute/http2.ts";
import type { Permit } from "../../gate/permit.ts";
import type { Adapter } from "../adapter.ts";
import { MAX_MESSAGE_BYTES, type RequestBody, tooLarge } from "../body.ts";
import { endWith, write } from "../respond.ts";
import { contentCoding, decompress } from "./codings.ts";
import type { Doorway } from "./doorway.ts";

/** A request that is still open after this long is a stream, whose client may be waiting for the server. */
const UNARY_MS = 1000;
const MAX_MESSAGES = 10_000;
const PREFIX_BYTES = 5;
const SHOWN_CHARACTERS = 2000;

/** A call is classed by its method's name. Without a schema, its messages are bound by hash and scanned as strings. */
export function grpcAdapter(doorway: Doorway, executor: Executor): Adapter {
  async function call(exchange: Exchange, body: RequestBody): Promise<Outcome | undefined> {
    const whole = await body.whole(UNARY_MS);
    const { permit, outcome } = await doorway.admit(exchange, async () => {
      body.assertRoom();
      return whole ? messagesContent(whole, exchange, body) : streamContent(body.beginning());
    });
    if (!permit) return outcome;
    const content = await body.content();
    const sent = await executor.duplex(permit, { ...exchange, body: Readable.from(content, { objectMode: false }) });
    if (sent.upstream) await relay(exchange, sent.upstream, permit, whole ? "the replies" : "the messages, both ways");
    return sent.outcome;
  }

  return {
    claims: ({ httpVersion, headers }) =>
      httpVersion === "2" && /^application\/grpc($|[+;])/.test(headers["content-type"] ?? ""),
    refuse: (exchange, outcome) => doorway.refuse(exchange, outcome),
    async serve(exchange, body) {
      const outcome = await call(exchange, body);
      if (outcome) doorway.refuse(exchange, outcome);
    },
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
  const text = messages.map(textIn).join("\n");
  return {
    arguments: { upload: { bytes: bytes.length, sha256: sha256(bytes) }, strings: text.slice(0, SHOWN_CHARACTERS) },
    attachments: text.length > SHOWN_CHARACTERS ? [{ path: "messages", text }] : [],
  };
}

/** How much of a stream has come is a matter of timing, so the digest binds none of it. */
const streamContent = (beginning: Buffer): Content => ({
  arguments: { unscanned: "the client streams its messages" },
  attachments: [{ path: "messages", text: textIn(beginning) }],
});

async function relay(exchange: Exchange, upstream: Duplexed, permit: Permit, uninspected: string): Promise<void> {
  const { status, headers, body, trailers } = upstream;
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
    const code = trailers["grpc-status"];
    const result = code === undefined ? "unknown" : code === "0" ? "succeeded" : "failed";
    permit.finish({ result, status, bytes, uninspected });
  }
}
