import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { objectAt, objectsIn } from "./dialect.ts";
import type { Edit, Editor } from "./editor.ts";
import { sseStream } from "./framing.ts";

const firstCandidate = ({ candidates }: JsonObject): JsonObject => objectsIn(candidates)[0] ?? {};
const candidateParts = ({ content }: JsonObject): JsonObject[] => objectsIn(objectAt(content).parts);

/** An event has the same form as a whole answer. */
function edited(answer: JsonObject, { removed, goesOn }: Edit): JsonObject {
  for (const candidate of objectsIn(answer.candidates)) {
    const parts = candidateParts(candidate);
    const kept = parts.filter((part) => !removed.has(part.functionCall));
    // Of parallel calls only the first is signed, and the first that is left must be.
    const [signature, heir] = [
      parts.find((part) => part.functionCall)?.thoughtSignature,
      kept.find((part) => part.functionCall),
    ];
    if (signature && heir) heir.thoughtSignature ??= signature;
    if (kept.length < parts.length) objectAt(candidate.content).parts = kept;
    if (goesOn) delete candidate.finishReason;
  }
  return answer;
}

export const geminiText = (text: string): JsonObject => ({
  candidates: [{ index: 0, finishReason: "STOP", content: { role: "model", parts: [{ text }] } }],
});

export const geminiEditor: Editor = {
  addNotice({ contents }, text) {
    const last = objectsIn(contents).findLast(({ role }) => role !== "model") ?? {};
    const [result] = objectsIn(objectsIn(last.parts).at(-1)?.functionResponse);
    if (result) result.response = { ...objectAt(result.response), notice: text };
    else last.parts = [...objectsIn(last.parts), { text }];
  },
  collect(events) {
    const candidates = events.map(firstCandidate);
    const parts = candidates.flatMap(candidateParts).filter((part) => part.text !== "" || part.thoughtSignature);
    const finishReason = candidates.findLast((one) => one.finishReason)?.finishReason ?? null;
    return { candidates: [{ content: { role: "model", parts }, finishReason }] };
  },
  isCutShort: (answer) => firstCandidate(answer).finishReason === "MAX_TOKENS",
  followUp(request, answer, outcomes) {
    const parts = candidateParts(firstCandidate(answer));
    const results = objectsIn(...parts.map((part) => part.functionCall)).map(({ id, name = "" }, index) => ({
      functionResponse: { ...(id && { id }), name, response: { error: outcomes[index] ?? "" } },
    }));
    request.contents = [...objectsIn(request.contents), { role: "model", parts }, { role: "user", parts: results }];
  },
  say: (text, streamed) => (streamed ? sseStream([geminiText(text)]) : stringifyJson(geminiText(text))),
  editWhole: edited,
  joiner: () => (event, edit) =>
    objectsIn(edited(event, edit).candidates).some((one) => one.finishReason || candidateParts(one).length > 0) ||
    !edit.goesOn
      ? event
      : undefined,
};
