import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { type Dialect, objectAt, objectsIn } from "./dialect.ts";
import type { Editor } from "./editor.ts";
import { sseStream } from "./framing.ts";
import { gemini } from "./gemini.ts";
import { geminiEditor, geminiText } from "./gemini-editor.ts";

/** What Gemini CLI speaks after a Google login: Gemini's own messages, in a `request` and a `response`. */

const inner = ({ request, response }: JsonObject): JsonObject => objectAt(request ?? response);

const editor: Editor = {
  addNotice: (request, text) => geminiEditor.addNotice(inner(request), text),
  collect: (events) => ({ response: geminiEditor.collect(events.map(inner)) }),
  isCutShort: (answer) => geminiEditor.isCutShort(inner(answer)),
  followUp: (request, answer, outcomes) => geminiEditor.followUp(inner(request), inner(answer), outcomes),
  say(text, streamed) {
    const answer = { response: geminiText(text) };
    return streamed ? sseStream([answer]) : stringifyJson(answer);
  },
  editWhole: (answer, edit) => geminiEditor.editWhole(inner(answer), edit),
  joiner() {
    const join = geminiEditor.joiner();
    return (event, edit) => join(inner(event), edit) && event;
  },
};

const calls: Dialect["calls"] = (message) => gemini.calls(inner(message));

export const geminiCodeAssist: Dialect = {
  ...gemini,
  path: /\/v1internal:(stream)?generateContent$/i,
  asides: /\/v1internal:countTokens$/i,
  isRequest: ({ request }) => objectsIn(request).some((one) => "contents" in one),
  offered: (request) => gemini.offered(inner(request)),
  hosted: (request) => gemini.hosted(inner(request)),
  userMessages: (request) => gemini.userMessages(inner(request)),
  calls,
  results: (request) => gemini.results(inner(request)),
  assembler: () => ({ open: false, add: calls, unfinished: () => [] }),
  editor,
};
