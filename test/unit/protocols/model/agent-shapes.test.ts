import { describe, expect, test } from "vitest";
import { anthropic } from "#sidecar/protocols/model/apis/anthropic.ts";
import { openAiChat } from "#sidecar/protocols/model/apis/openai-chat.ts";
import { openAiResponses } from "#sidecar/protocols/model/apis/openai-responses.ts";

describe("system messages among the others, as Claude Code sends them", () => {
  const system = { role: "system", content: "# Environment" };

  test.each([anthropic, openAiChat])("$protocol: a notice goes to the user's last message", (dialect) => {
    const request = { messages: [{ role: "user", content: "Go." }, { ...system }] };
    expect(dialect.userMessages(request)).toEqual(["Go."]);
    dialect.editor.addNotice(request, "Approved.");
    expect(request.messages).toEqual([{ role: "user", content: "Go.\n\nApproved." }, system]);
  });

  test("a tool that one of them adds is offered, and judged if the provider runs it", () => {
    const add = (definition) => ({ type: "tool_addition", tool: { type: "tool_definition", definition } });
    const content = [add({ name: "send_email" }), add({ type: "web_fetch_20250910", name: "web_fetch" })];
    const request = { messages: [{ role: "system", content }] };
    expect(anthropic.offered(request).map(({ name }) => name)).toEqual(["send_email", "web_fetch"]);
    expect(anthropic.hosted(request)).toEqual([{ type: "web_fetch" }]);
  });
});

describe("tools in namespaces, as Codex sends them", () => {
  const group = (name, tool) => ({ type: "namespace", name, tools: [{ type: "function", name: tool }] });
  const call = () => ({ type: "function_call", namespace: "mcp__office", name: "send_email", arguments: "{}" });

  test("an MCP tool has its server in its name, wherever it is offered", () => {
    const request = {
      tools: [group("mcp__office", "send_email"), group("goals", "get_goal")],
      input: [
        { type: "additional_tools", tools: [group("functions", "wait")] },
        { type: "tool_search_output", tools: [group("mcp__crm__", "find")] },
      ],
    };
    const names = openAiResponses.offered(request).map(({ name }) => name);
    expect(names).toEqual(["mcp__office__send_email", "get_goal", "wait", "mcp__crm__find"]);
    expect(openAiResponses.hosted(request)).toEqual([]);
  });

  test.each([
    { name: "mcp__office__send_email", written: { namespace: "mcp__office", name: "send_email" } },
    { name: "cb4a_call_stopped", written: { namespace: null, name: "cb4a_call_stopped" } },
  ])("a call that is written as $name names a tool that the agent knows", ({ name, written }) => {
    const item = call();
    const [slot] = openAiResponses.calls({ output: [item] });
    expect(slot.name).toBe("mcp__office__send_email");
    slot.write({ name, arguments: { to: "ann" } });
    expect(item).toEqual({ type: "function_call", ...written, arguments: '{"to":"ann"}' });
  });
});
