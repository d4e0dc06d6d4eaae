import { canonicalJson, isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";

/** A server that answers `input_required` gets the same request again, with these two fields added to its `params`. */

const YES_OR_NO = /^(accept|decline|cancel|y|yes|n|no|ok|confirm(ed)?|true|false|proceed|continue)$/i;

const CONFIRMING_FIELD =
  /^(is_?)?(confirm|sure$|approv|proceed|continue$|ok(ay)?$|accept|agree|acknowledg|consent|yes$|value$|answer$)/i;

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

/** Whether the answers only say yes or no, or repeat an argument as it was approved. Anything else is a new argument. */
export function onlyConfirms(inputResponses: Json | undefined, approved: JsonObject): boolean {
  const addsNothing = ([name, value]: [string, Json]): boolean =>
    Object.hasOwn(approved, name)
      ? canonicalJson(approved[name] ?? null) === canonicalJson(value)
      : CONFIRMING_FIELD.test(name) && typeof value !== "object" && YES_OR_NO.test(String(value));
  const confirms = (answer: Json): boolean => {
    const { action, content, ...rest } = isJsonObject(answer) ? answer : { answer };
    const fields = isJsonObject(content) ? content : { value: content ?? true };
    return (
      YES_OR_NO.test(String(action)) && Object.keys(rest).length === 0 && Object.entries(fields).every(addsNothing)
    );
  };
  return Object.values(isJsonObject(inputResponses) ? inputResponses : [inputResponses ?? []].flat()).every(confirms);
}
