import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { recently } from "#core/contract/memo.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { redactText } from "#core/detect/redact.ts";
import { type ArgumentPath, argumentPaths } from "#core/policy/argument-paths.ts";
import { compileCondition } from "#core/policy/condition.ts";
import { argumentFacts } from "#core/policy/facts.ts";
import type { ShownCall } from "#crds/request.ts";

/**
 * The operator evaluates a grant's condition, and it has only the arguments that people see. So a condition counts only
 * where all that it reads is as the agent sent it.
 */

/** What stands in the shown arguments where something else stood. Of an upload, only the size and hash are shown. */
const MARKS = { redacted: "[redacted ", shortened: "…", upload: '"upload":{"bytes":' };

const compile = recently((source) => ({ paths: argumentPaths(source), evaluate: compileCondition(source) }));

/** Why the condition does not hold for this call. Absent where it does. */
export function whyUnmet(source: string, call: ShownCall): string | undefined {
  try {
    const { paths, evaluate } = compile(source);
    const args = parseJson(call.arguments) as JsonObject;
    const hidden = paths.find((path) => isHidden(path, args, call));
    if (hidden) return `it reads ${["args", ...hidden].join(".")}, which is redacted or not shown whole`;
    const result = evaluate(argumentFacts(args));
    if (result === true) return undefined;
    return result === false ? "it is false" : `it fails: ${result.failure}`;
  } catch (error) {
    // While the webhook is absent, any text can be stored.
    return errorMessage(error);
  }
}

/** Throws `InvalidInput` unless a grant on this call may have this condition. */
export function assertGrantCondition(source: string, call: ShownCall): void {
  const refuse = (cause: string) => new InvalidInput(`spec.decision.scope.where: ${cause}`);
  // As in a denial's reason, a person may name whom to write to.
  const [secret] = redactText(source, source.match(/[\w.+-]+@[\w.-]+\w/g) ?? []).redactions;
  if (secret) throw refuse(`it holds a ${secret.class} value, which CB4A does not store`);
  try {
    compile(source);
  } catch (error) {
    throw refuse(errorMessage(error));
  }
  const unmet = whyUnmet(source, call);
  if (unmet) throw refuse(`the condition must hold for this call, and ${unmet}`);
}

/** Whether redaction or shortening may have changed the value at this path, or whether there is one. */
function isHidden(path: ArgumentPath, args: JsonObject, { cut, tool }: ShownCall): boolean {
  const wasCut = cut.includes("arguments");
  const isHttp = tool.protocol === "http";
  const marks = [MARKS.redacted, ...(wasCut ? [MARKS.shortened] : []), ...(isHttp ? [MARKS.upload] : [])];
  const isMarked = (text: string): boolean => marks.some((mark) => text.includes(mark));
  // Arguments that fit in no form are left out with no mark, and an upload stands in the place of a body.
  const isBodyMissing = (wasCut && Object.keys(args).length === 0) || (isHttp && "upload" in args);

  let value: Json = args;
  for (const key of path) {
    if (!isJsonObject(value)) break;
    if (isMarked(key)) return true;
    if (!Object.hasOwn(value, key)) return (value === args && isBodyMissing) || Object.keys(value).some(isMarked);
    value = value[key] as Json;
  }
  return (value === args && isBodyMissing) || isMarked(stringifyJson(value));
}
