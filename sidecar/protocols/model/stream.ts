import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../body.ts";
import { type SseEvent, sseText } from "../sse.ts";
import type { Assembler, CallSlot } from "./dialect.ts";

/**
 * Gives a model's events back in order. Text goes on at once, and from the start of a tool call events wait until it
 * is complete and settled. They keep their bytes unless a call was replaced. A call that never completes is dropped.
 */
export async function* gatedEvents(
  events: AsyncIterable<SseEvent>,
  assembler: Assembler,
  settle: (slots: CallSlot[]) => Promise<boolean>,
): AsyncGenerator<Buffer | string> {
  let held: { event: SseEvent; value?: JsonObject }[] = [];
  let [heldBytes, changed] = [0, false];
  for await (const event of events) {
    const value = parseData(event.message?.data);
    const slots = value ? assembler.add(value) : [];
    if (slots.length > 0 && (await settle(slots))) changed = true;
    held.push({ event, value });
    heldBytes += event.raw.length;
    if (heldBytes > MAX_MESSAGE_BYTES) throw tooLarge("a tool call", MAX_MESSAGE_BYTES);
    if (assembler.open) continue;
    for (const one of held)
      yield changed && one.value ? sseText({ ...one.event.message, data: stringifyJson(one.value) }) : one.event.raw;
    [held, heldBytes, changed] = [[], 0, false];
  }
  if (held.length > 0) throw new Error("the stream ended inside a tool call");
}

/** `[DONE]` is no object. One that cannot be read strictly might still be read by the agent, so it ends the stream. */
function parseData(data = ""): JsonObject | undefined {
  const value = data.trimStart().startsWith("{") ? parseJson(data) : undefined;
  return isJsonObject(value) ? value : undefined;
}
