import { type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { objectAt, objectsIn, textAt } from "./dialect.ts";
import { type Edit, type Editor, withText } from "./editor.ts";
import { sseStream } from "./framing.ts";

const OPENING = /^response\.(created|queued|in_progress)$/;
const ENDING = /^response\.(completed|incomplete|failed)$/;
/** One transparent pixel. The output of a computer call must be a picture. */
const NO_SCREEN =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNgYGBgAAAABQABeqhXUAAAAABJRU5ErkJggg==";

/** What makes an item of this type the output of a call that failed. */
export function failedOutput(type: Json | undefined, text: string): JsonObject {
  if (type === "shell_call_output")
    return { output: [{ stdout: "", stderr: text, outcome: { type: "exit", exit_code: 1 } }] };
  if (type === "computer_call_output") return { output: { type: "computer_screenshot", image_url: NO_SCREEN } };
  return { output: text, ...(type === "apply_patch_call_output" && { status: "failed" }) };
}

const inputItems = ({ input }: JsonObject): JsonObject[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : objectsIn(input);

function outputItems({ type, call_id = "" }: JsonObject, outcome: string): JsonObject[] {
  const output = { type: `${type}_output`, call_id, ...failedOutput(`${type}_output`, outcome) };
  return type === "computer_call" ? [output, { role: "user", content: outcome }] : [output];
}

/** The API refuses reasoning that comes back without the item that followed it. */
function keptItems(output: Json | undefined, { removed }: Edit): JsonObject[] {
  const items = objectsIn(output);
  return items.filter(
    (item, index) => !removed.has(item) && !(item.type === "reasoning" && removed.has(items[index + 1])),
  );
}

export const openAiResponsesEditor: Editor = {
  addNotice(request, text) {
    const items = inputItems(request);
    const last = items.at(-1);
    if (last?.role === "user") last.content = withText(last.content, text, "input_text");
    else if (/^(function|custom_tool)_call_output$/.test(textAt(last?.type)) && last)
      last.output = withText(last.output, text, "input_text");
    else items.push({ role: "user", content: text });
    request.input = items;
  },
  answerRemoved(request, calls) {
    if (!request.previous_response_id && !request.conversation) return;
    request.input = [...calls.flatMap(({ item, outcome }) => outputItems(item, outcome)), ...inputItems(request)];
  },
  collect(events) {
    const response = objectAt(events.findLast(({ type }) => ENDING.test(textAt(type)))?.response);
    // Some servers leave the output out of the last event.
    const done = events.filter(({ type }) => type === "response.output_item.done");
    return { ...response, output: objectsIn(...done.map(({ item }) => item)) };
  },
  isCutShort: ({ status }) => status === "incomplete",
  followUp(request, answer, outcomes) {
    const output = objectsIn(answer.output);
    const answered = new Set(output.flatMap(({ type, call_id }) => (textAt(type).endsWith("_output") ? call_id : [])));
    const calls = output.filter(
      ({ type, call_id }) => call_id && !answered.has(call_id) && /_call$/.test(textAt(type)),
    );
    const results = calls.flatMap((call, index) => outputItems(call, outcomes[index] ?? ""));
    if (request.previous_response_id && request.store !== false) request.previous_response_id = answer.id ?? null;
    else if (!request.conversation) {
      // Where nothing is stored, an id names nothing, and reasoning can be sent back only in its encrypted form.
      const unstored = output
        .filter((item) => item.type !== "reasoning" || item.encrypted_content)
        .map(({ id, ...item }) => item);
      results.unshift(...inputItems(request), ...(request.store === false ? unstored : output));
    }
    request.input = results;
  },
  say(text, streamed, { id = "resp_cb4a" }) {
    const part = { type: "output_text", text, annotations: [] };
    const item = { id: "msg_cb4a", type: "message", role: "assistant", status: "completed", content: [part] };
    const usage = {
      input_tokens: 0,
      output_tokens: 0,
      total_tokens: 0,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens_details: { reasoning_tokens: 0 },
    };
    const response = {
      id,
      object: "response",
      created_at: Math.floor(Date.now() / 1000),
      model: "cb4a",
      status: "completed",
      output: [item],
      usage,
    };
    if (!streamed) return stringifyJson(response);
    const at = { output_index: 0, item_id: item.id, content_index: 0 };
    return sseStream([
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      { type: "response.output_item.added", output_index: 0, item: { ...item, status: "in_progress", content: [] } },
      { type: "response.content_part.added", ...at, part: { ...part, text: "" } },
      { type: "response.output_text.delta", ...at, delta: text, logprobs: [] },
      { type: "response.output_text.done", ...at, text, logprobs: [] },
      { type: "response.content_part.done", ...at, part },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response },
    ]);
  },
  editWhole(answer, edit) {
    answer.output = keptItems(answer.output, edit);
  },
  /** Clients throw on a hole in `output_index`, and take the whole output from the last event. */
  joiner() {
    const indexes = new Map<unknown, number>();
    const earlier: JsonObject[] = [];
    let [isFirst, items, sequence] = [true, 0, 0];
    return (event, edit) => {
      const type = textAt(event.type);
      if (edit.removed.has(event) || edit.removed.has(event.item) || (!isFirst && OPENING.test(type))) return undefined;
      if (ENDING.test(type)) {
        const response = objectAt(event.response);
        earlier.push(...keptItems(response.output, edit));
        response.output = earlier;
        indexes.clear();
        isFirst = false;
        if (edit.goesOn) return undefined;
      } else if ("output_index" in event) {
        if (!indexes.has(event.output_index)) indexes.set(event.output_index, items++);
        event.output_index = indexes.get(event.output_index) as number;
      }
      return { ...event, sequence_number: sequence++ };
    };
  },
};
