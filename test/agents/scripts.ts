/** What the scripted model does. It keeps no memory: like a real one, it goes by the request alone. */

const APPROVED = /CB4A: \{\W*status\W+approved/;

const strings = (value): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings);

const isModels = ({ role, type }) => role === "assistant" || role === "model" || type?.endsWith("_call");

const toolNames = (tool): string[] =>
  (tool.functionDeclarations ?? tool.tools)?.flatMap(toolNames) ?? [tool.function?.name ?? tool.name];

/** Reads a request of any of the four APIs. `news` is all that came after the model last spoke. */
export function readRequest(request) {
  const history = request.messages ?? request.input ?? request.contents;
  const text = (messages) => strings(messages).join("\n");
  return {
    offered: [request, ...history].flatMap(({ tools = [] }) => tools.flatMap(toolNames)),
    heard: text(history.filter((message) => !isModels(message))),
    said: text(history.filter(isModels)),
    news: text(history.slice(history.findLastIndex(isModels) + 1)),
  };
}

/** Requests for a title, and those of a sub-agent, are not part of the task. */
const forTask = (prompt, script) => (request) => {
  const read = readRequest(request);
  return read.offered.length > 0 && read.heard.includes(prompt) ? script(read) : { text: "Nothing to add." };
};

export const LAST_WORDS = "That is all for now.";
const step = (number) => `This is step ${number}.`;

/** Makes the calls in turn, whatever comes of them, and ends its turn. It makes the last again only on an approval. */
export const makeCalls = (prompt, calls) =>
  forTask(prompt, ({ said, news }) => {
    const next = calls.findIndex((_, index) => !said.includes(step(index)));
    if (next >= 0) return { text: step(next), calls: [calls[next]] };
    return APPROVED.test(news) ? { text: "It is approved.", calls: calls.slice(-1) } : { text: LAST_WORDS };
  });
