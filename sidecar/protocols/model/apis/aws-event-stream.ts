import { EventStreamCodec } from "@smithy/core/event-streams";
import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { decodeUtf8 } from "../../../large/parsing.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../../sizes.ts";
import { objectAt, textAt } from "./dialect.ts";
import type { Framing } from "./framing.ts";

/** A framing that can also write a stream of its own. */
export interface AwsEventStream extends Framing {
  encode(value: JsonObject): Buffer;
}

const LENGTH_BYTES = 4;
/** Two lengths and two checksums. */
const SHORTEST_FRAME = 16;

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function frame(type: string, payload: JsonObject): Buffer {
  const header = (value: string) => ({ type: "string" as const, value });
  const headers = {
    ":event-type": header(type),
    ":content-type": header("application/json"),
    ":message-type": header("event"),
  };
  return Buffer.from(codec.encode({ headers, body: Buffer.from(stringifyJson(payload)) }));
}

const parseObject = (bytes: Uint8Array): JsonObject => objectAt(parseJson(decodeUtf8(Buffer.from(bytes)) || "{}"));

/** The library's own splitter sets aside whatever length a frame claims, up to 4 GB. */
async function* frames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, size, needed]: [Buffer[], number, number] = [[], 0, LENGTH_BYTES];
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let rest = Buffer.concat(held);
    for (needed = bytesNeeded(rest); rest.length >= needed; needed = bytesNeeded(rest)) {
      yield rest.subarray(0, needed);
      rest = rest.subarray(needed);
    }
    [held, size] = [[rest], rest.length];
  }
  if (size > 0) throw new Error("the stream ended inside an event");
}

function bytesNeeded(start: Buffer): number {
  if (start.length < LENGTH_BYTES) return LENGTH_BYTES;
  const length = start.readUInt32BE();
  if (length < SHORTEST_FRAME) throw new Error("it is not an AWS event stream");
  if (length > MAX_MESSAGE_BYTES) throw tooLarge("an event", MAX_MESSAGE_BYTES);
  return length;
}

const eventStream = (
  unwrap: (type: string, payload: JsonObject) => JsonObject | undefined,
  encode: AwsEventStream["encode"],
): AwsEventStream => ({
  contentType: "application/vnd.amazon.eventstream",
  // The AWS SDKs skip an event of a type that they do not know, so that services can add types.
  keepAlive: () => frame("cb4aWaiting", {}),
  encode,
  async *events(chunks) {
    for await (const raw of frames(chunks)) {
      const read = (): JsonObject | undefined => {
        const { headers, body } = codec.decode(raw);
        // An exception has no event type, and goes to the agent as it is.
        const type = headers[":event-type"]?.value;
        return typeof type === "string" ? unwrap(type, parseObject(body)) : undefined;
      };
      yield { raw, read, encode };
    }
  },
});

/** ConverseStream. An event is read as `{type: payload}`, the form in which the SDKs give it. */
export const namedEvents = eventStream(
  (type, payload) => ({ [type]: payload }),
  (value) => Buffer.concat(Object.entries(value).map(([type, payload]) => frame(type, objectAt(payload)))),
);

/** InvokeModelWithResponseStream. Each `chunk` holds one of the model's own events, in base64. */
export const chunkEvents = eventStream(
  (type, { bytes }) => (type === "chunk" ? parseObject(Buffer.from(textAt(bytes), "base64")) : undefined),
  (value) => frame("chunk", { bytes: Buffer.from(stringifyJson(value)).toString("base64") }),
);
