import { TestClock } from "../../support/clock.ts";
import { answerAsking, askingTools, readReply, toolCall } from "../../support/mcp-wire.ts";
import { MemoryOperator } from "../../support/memory/operator.ts";
import { MemorySidecar } from "../../support/memory/sidecar.ts";
import { render } from "../../support/model-server.ts";

const [TOOLS, MODEL] = ["https://tools.test/mcp", "https://model.test/v1/chat/completions"];

/** Two pods of one workload, a tool server and a model, all in memory and on one clock. */
export function office(options = {}) {
  const clock = new TestClock();
  const operator = new MemoryOperator(clock);
  const received = [];
  const answer = (message) => answerAsking(message, (call) => received.push(call));

  function pod() {
    const sidecar = new MemorySidecar(operator, clock, options);
    // The model proposes what it is told to.
    sidecar.serve = (url, sent) => {
      if (url.href === MODEL)
        return { json: render("/chat/completions", { calls: sent.messages.length === 1 ? sent.propose : [] }).whole };
      return { json: Array.isArray(sent) ? sent.map(answer) : answer(sent) };
    };
    async function send(body, init = {}) {
      const reply = await sidecar.post(TOOLS, body, init);
      return Array.isArray(reply) ? reply.map(readReply) : readReply(reply);
    }
    async function propose(call, goal = "Do the work.") {
      const tools = askingTools().map(({ inputSchema, ...tool }) => ({
        function: { ...tool, parameters: inputSchema },
      }));
      const asked = { model: "m", tools, messages: [{ role: "user", content: goal }], propose: [call] };
      const { name, arguments: args } =
        (await sidecar.post(MODEL, asked)).choices[0].message.tool_calls?.[0].function ?? {};
      const isSame = name === call.name && args === JSON.stringify(call.args);
      return isSame ? { status: "released" } : { status: "stopped" };
    }
    return {
      sidecar,
      send,
      propose,
      email: (to, init = {}) => send(toolCall("send_email", { to }), init),
      listTools: () => sidecar.post(TOOLS, { jsonrpc: "2.0", id: 1, method: "tools/list" }),
    };
  }

  async function decide(name, verdict = "Approve", rest = {}) {
    operator.decide(name, { verdict, ...rest });
    await operator.reconcile();
  }
  return { clock, operator, received, decide, agent: pod(), twin: pod() };
}
