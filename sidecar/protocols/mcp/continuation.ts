import { isJsonObject, type Json, type JsonObject, textFields } from "#core/contract/json.ts";

/** A server that answers `input_required` gets the same request again, with these two fields added to its `params`. */

const CONFIRMATION = /^(accept|decline|cancel|y|yes|n|no|ok|confirm(ed)?|true|false|proceed|continue)$/i;

export const isContinuation = ({ requestState, inputResponses }: JsonObject): boolean =>
  (requestState ?? inputResponses ?? null) !== null;

/** What the agent's answers to a server's forms hold. The tool may use them as it does its arguments. */
export function answeredFields(inputResponses: Json | undefined): JsonObject {
  const answers = isJsonObject(inputResponses) ? Object.values(inputResponses) : [];
  const contents = answers.flatMap((answer) =>
    isJsonObject(answer) && isJsonObject(answer.content) ? [answer.content] : [],
  );
  return Object.fromEntries(contents.flatMap((content) => Object.entries(content)));
}

/** Whether the answers only say yes or no, or repeat what the approver saw. Anything else would be a new argument. */
export function onlyConfirms(inputResponses: Json | undefined, approved: JsonObject): boolean {
  const seen = new Set(
    textFields(approved)
      .filter(({ text }) => Number.isNaN(Number(text)))
      .map(({ text }) => text),
  );
  const changesOne = Object.entries(answeredFields(inputResponses)).some(
    ([name, value]) => Object.hasOwn(approved, name) && approved[name] !== value,
  );
  return (
    !changesOne && textFields(inputResponses ?? null).every(({ text }) => CONFIRMATION.test(text) || seen.has(text))
  );
}
