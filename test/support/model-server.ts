import { sendJson, serve } from "./servers.ts";

/**
 * A scripted stand-in for the model providers. A turn is `{text, calls: [{name, args}]}`, in each API's own form.
 * In the Responses API a call may also have a `namespace`, and free text as `input` in place of `args`.
 */

const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2, prompt_tokens: 1, completion_tokens: 1 };

function chat({ text, calls }) {
  const base = { id: "chat", created: 1, model: "m" };
  const finish_reason = calls.length > 0 ? "tool_calls" : "stop";
  const chunk = (delta, finish = null) => ({
    ...base,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason: finish }],
  });
  const tool_calls = calls.map(({ id, name, json }) => ({ id, type: "function", function: { name, arguments: json } }));
  return {
    whole: {
      ...base,
      object: "chat.completion",
      usage,
      choices: [
        { index: 0, finish_reason, message: { role: "assistant", content: text, ...(calls[0] && { tool_calls }) } },
      ],
    },
    events: [
      chunk({ role: "assistant", content: text }),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...halves(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
      chunk({}, finish_reason),
      "[DONE]",
    ],
  };
}

function responses({ turn, text, calls }) {
  const part = { type: "output_text", text, annotations: [] };
  const message = { id: `msg_${turn}`, type: "message", role: "assistant", status: "completed", content: [part] };
  const items = calls.map(({ id, namespace, name, json, input }) => ({
    id: `fc_${id}`,
    ...(input ? { type: "custom_tool_call", input } : { type: "function_call", arguments: json }),
    call_id: id,
    namespace,
    name,
    status: "completed",
  }));
  const whole = {
    id: "resp_1",
    object: "response",
    created_at: 1,
    model: "m",
    status: "completed",
    usage,
    output: [message, ...items],
  };
  const at = { output_index: 0, item_id: message.id, content_index: 0 };
  const events = [
    { type: "response.created", response: { ...whole, status: "in_progress", output: [] } },
    { type: "response.output_item.added", output_index: 0, item: { ...message, content: [] } },
    { type: "response.content_part.added", ...at, part: { ...part, text: "" } },
    { type: "response.output_text.delta", ...at, delta: text },
    { type: "response.output_item.done", output_index: 0, item: message },
    ...items.flatMap((item, index) => {
      const place = { output_index: index + 1, item_id: item.id };
      const [field, event] = item.input
        ? ["input", "response.custom_tool_call_input"]
        : ["arguments", "response.function_call_arguments"];
      return [
        { type: "response.output_item.added", ...place, item: { ...item, [field]: "" } },
        ...halves(item[field]).map((delta) => ({ type: `${event}.delta`, ...place, delta })),
        { type: `${event}.done`, ...place, name: item.name, [field]: item[field] },
        { type: "response.output_item.done", ...place, item },
      ];
    }),
    { type: "response.completed", response: whole },
  ];
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

function messages({ turn, text, calls }) {
  const blocks = calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }));
  const whole = {
    id: `msg_${turn}`,
    type: "message",
    role: "assistant",
    model: "m",
    usage,
    stop_reason: calls[0] ? "tool_use" : "end_turn",
    content: [{ type: "text", text }, ...blocks],
  };
  const block = (index, content_block, deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const events = [
    { type: "message_start", message: { ...whole, content: [], stop_reason: null } },
    ...block(0, { type: "text", text: "" }, [{ type: "text_delta", text }]),
    ...calls.flatMap(({ json }, index) =>
      block(
        index + 1,
        { ...blocks[index], input: {} },
        halves(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ),
    ),
    { type: "message_delta", delta: { stop_reason: whole.stop_reason }, usage },
    { type: "message_stop" },
  ];
  return { whole, events };
}

function gemini({ text, calls }) {
  const reply = (parts, finishReason = undefined) => ({
    candidates: [{ index: 0, finishReason, content: { role: "model", parts } }],
  });
  const parts = calls.map(({ name, args }) => ({ functionCall: { name, args }, thoughtSignature: "c2lnbmVk" }));
  return { whole: reply([{ text }, ...parts], "STOP"), events: [reply([{ text }]), reply(parts, "STOP")] };
}

function codeAssist(turn) {
  const { whole, events } = gemini(turn);
  const wrap = (response) => ({ response, traceId: "trace" });
  return { whole: wrap(whole), events: events.map(wrap) };
}

function interactions({ turn, text, calls }) {
  const steps = calls.map(({ id, name, args }) => ({ type: "function_call", id, name, arguments: args }));
  const interaction = { id: `v1_${turn}`, status: calls[0] ? "requires_action" : "completed" };
  const step = (index, start, deltas) => [
    { event_type: "step.start", index, step: start },
    ...deltas.map((delta) => ({ event_type: "step.delta", index, delta })),
    { event_type: "step.stop", index },
  ];
  return {
    whole: { ...interaction, steps: [{ type: "model_output", content: [{ type: "text", text }] }, ...steps] },
    events: [
      { event_type: "interaction.created", interaction: { ...interaction, status: "in_progress" } },
      ...step(0, { type: "model_output" }, [{ type: "text", text }]),
      ...calls.flatMap(({ json }, index) =>
        step(
          index + 1,
          { ...steps[index], arguments: {} },
          halves(json).map((part) => ({ type: "arguments_delta", arguments: part })),
        ),
      ),
      { event_type: "interaction.completed", interaction },
      "[DONE]",
    ],
  };
}

/** By the ending of the path. */
export const APIS = {
  "/chat/completions": chat,
  "/responses": responses,
  "/messages": messages,
  "/interactions": interactions,
  "v1internal:generateContent": codeAssist,
  "v1internal:streamGenerateContent": codeAssist,
  Content: gemini,
};

/** An agent that offers this is given each stopped call's outcome, as a call to it. */
export const STOPPED_TOOL = { type: "function", function: { name: "cb4a_call_stopped" } };

let counter = 0;

export function render(api: string, { text = "Working on it.", calls = [] }) {
  const { whole, events } = APIS[api]({
    turn: ++counter,
    text,
    calls: calls.map((call) => ({ id: `call_${++counter}`, json: JSON.stringify(call.args), ...call })),
  });
  const frame = (event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
  return { whole, stream: events.map(frame).join("") };
}

export async function startModelServer(tls = undefined) {
  const state = { next: async (_request) => ({}) };
  const http = await serve(async (request, response, bytes) => {
    const { pathname, search } = new URL(request.url, "http://model");
    const api = Object.keys(APIS).find((ending) => pathname.endsWith(ending));
    if (!api) return sendJson(response, { error: { message: `${pathname} is not scripted` } }, 404);
    const body = JSON.parse(bytes);
    const { whole, stream } = render(api, await state.next(body));
    if (body.stream || search.includes("alt=sse"))
      response.writeHead(200, { "content-type": "text/event-stream" }).end(stream);
    else sendJson(response, whole);
  }, tls);
  return Object.assign(state, {
    url: http.url,
    requests: http.requests,
    lastRequest: () => http.requests.at(-1).body.toString(),
  });
}
