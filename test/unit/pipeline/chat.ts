import { expect, vi } from "vitest";
import { render } from "../../support/model-server.ts";
import { office } from "./office.ts";

export const MINUTE = 60_000;
export const HOLD = { spec: { approval: { hold: "30m" } } };
export const EMAIL = { name: "send_email", args: { to: "ann@example.com" } };
export const READ = { name: "read_file", args: { path: "a.md" } };

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const called = (id, { name, args }, content = "Done.") => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }] },
  { role: "tool", tool_call_id: id, content },
];

/** Chat completions with no SDK between. The model gives these answers in turn: a scripted one, or a `raw` reply. */
export function chat(options, ...script) {
  const world = office(options);
  const { sidecar } = world.agent;
  const [heard, serveTools] = [[], sidecar.serve];
  sidecar.serve = (url, sent) => {
    if (url.host !== "llm.test") return serveTools(url, sent);
    heard.push(JSON.stringify(sent));
    const answer = script.shift() ?? { text: "Done." };
    if (answer.raw) return answer.raw;
    const { whole, stream } = render("/chat/completions", answer);
    return sent.stream ? { type: "text/event-stream", chunks: [stream] } : { json: whole };
  };
  const open = (messages, { headers, signal, path = "/v1/chat/completions", ...rest } = {}) =>
    sidecar.fetch(`https://llm.test${path}`, {
      headers,
      signal,
      body: JSON.stringify({ model: "m", messages, ...rest }),
    });
  /** Gives as much of the answer as came, and `<cut>` if it broke off. */
  async function ask(messages, rest = {}) {
    let text = "";
    try {
      for await (const chunk of (await open(messages, rest)).body) text += Buffer.from(chunk);
      return text;
    } catch {
      return `${text}<cut>`;
    }
  }
  async function asked(count = 1) {
    await vi.waitFor(() => expect(world.operator.approvals()).toHaveLength(count));
    return world.operator.approvals()[count - 1].metadata.name;
  }
  return { ...world, heard, open, ask, asked };
}
