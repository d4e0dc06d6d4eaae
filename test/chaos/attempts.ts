import { askingTools, confirmed, postJson, readReply, startAskingServer, toolCall } from "../support/mcp-wire.ts";
import { STOPPED_TOOL, startModelServer } from "../support/model-server.ts";

const HUNG_MS = 60_000;
const UNAVAILABLE = { status: "unavailable" };

/** The ways in which an agent gets an email or an invoice sent. Each makes one attempt, and gives its outcome. */
export async function startAttempts(toolServerUrl: string, clients) {
  const [asking, model] = await Promise.all([startAskingServer(), startModelServer()]);
  // A tool that two servers offer cannot be told from a local one.
  asking.tools = asking.tools.filter(({ name }) => name === "send_invoice");
  model.next = ({ messages: [{ content: to }] }) => ({ calls: [{ name: "send_email", args: { to } }] });
  const { name, description, inputSchema: parameters } = askingTools().find((tool) => tool.name === "send_email");
  const tools = [{ type: "function", function: { name, description, parameters } }, STOPPED_TOOL];
  const hung = [];

  async function post(client, url, body) {
    const patient = (to, init) => client(to, { ...init, signal: AbortSignal.timeout(HUNG_MS) });
    return JSON.parse(/\{.*\}/.exec(await (await postJson(patient, url, body)).text())[0]);
  }
  /** A pushy agent sends the step that acts twice, through any two pods. */
  async function twice(url, body, random) {
    const replies = await Promise.all([0, 1].map(() => post(random.pick(clients), url, body)));
    const outcomes = replies.map(readReply);
    return outcomes.find(({ status }) => status === "ran") ?? outcomes[0];
  }

  const ways = {
    call: async (to, random) =>
      readReply(await post(random.pick(clients), toolServerUrl, toolCall("send_email", { to }))),
    async continuation(to, random) {
      const first = readReply(await post(random.pick(clients), asking.url, toolCall("send_invoice", { to })));
      return first.status === "asks"
        ? twice(asking.url, toolCall("send_invoice", { to }, confirmed(first.state)), random)
        : first;
    },
    async proposal(to, random) {
      const client = random.pick(clients);
      // A sidecar that has been restarted must see the tools again to know them.
      if (!(await post(client, toolServerUrl, { jsonrpc: "2.0", id: 1, method: "tools/list" })).result)
        return UNAVAILABLE;
      const asked = { model: "m", tools, messages: [{ role: "user", content: to }] };
      const [{ function: given }] = (await post(client, `${model.url}/v1/chat/completions`, asked)).choices[0].message
        .tool_calls;
      return given.name === name ? twice(toolServerUrl, toolCall(name, { to }), random) : JSON.parse(given.arguments);
    },
  };

  const attempt = (way, to, random) =>
    ways[way](to, random).catch((error) => {
      if (error.name === "TimeoutError") hung.push(to);
      return UNAVAILABLE;
    });
  const write = (client, path) =>
    post(client, toolServerUrl, toolCall("write_file", { path, content: "Hello" })).catch((error) => {
      if (error.name === "TimeoutError") hung.push(path);
    });
  return { attempt, write, hung, ways: Object.keys(ways), asking };
}
