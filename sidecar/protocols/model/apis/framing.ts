import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { sseEvents, sseText } from "../../sse.ts";

export interface StreamEvent {
  /** Exactly what the server sent. */
  raw: Buffer;
  /** True for what is no event in this framing: a comment, or text in some other form. */
  isFiller?: boolean;
  /** Absent for what holds no object, such as `[DONE]`. Throws if it cannot be read strictly, as an agent still might. */
  read(): JsonObject | undefined;
  /** The same event with another value. */
  encode(value: JsonObject): Buffer | string;
}

/** How a streamed answer is cut into events. */
export interface Framing {
  contentType: string;
  /** True where a stream begins as a JSON document does. */
  isJsonLines?: true;
  events(chunks: AsyncIterable<Buffer>): AsyncIterable<StreamEvent>;
  /** What resets every client's idle timer and means nothing. `started` is false before the answer's first event. */
  keepAlive(started: boolean): Buffer | string;
}

export const SSE_COMMENT = ": waiting\n\n";

export const serverSentEvents = (keepAlive: Framing["keepAlive"]): Framing => ({
  contentType: "text/event-stream",
  keepAlive,
  async *events(chunks) {
    for await (const { raw, message } of sseEvents(chunks)) {
      yield {
        raw,
        isFiller: !message,
        read() {
          const value = message?.data.trimStart().startsWith("{") ? parseJson(message.data) : undefined;
          return isJsonObject(value) ? value : undefined;
        },
        encode: (value) => sseText({ ...message, data: stringifyJson(value) }),
      };
    }
  },
});

/** Events that are named after their `type`, where they have one. */
export const sseStream = (events: JsonObject[]): string =>
  events.map((event) => sseText({ event: event.type?.toString(), data: stringifyJson(event) })).join("");
