import { isJsonObject } from "#core/contract/json.ts";
import { Arguments } from "../tool/roles.ts";
import { findRecipients } from "../tool/target.ts";
import { splitWords } from "../tool/verbs.ts";
import { changeByGet } from "./acting-get.ts";
import { type EffectDraft, type HttpCall, isSafeMethod, possibleMethods } from "./call.ts";
import { changeNamed } from "./naming.ts";
import { postedRead } from "./posted-reads.ts";
import { builtInRouteEffects } from "./routes.ts";

/** Any HTTP API: by the built-in routes, and otherwise from its method and the words of its path. */
export function restEffects(call: HttpCall): EffectDraft[] {
  const methods = possibleMethods(call).filter((method) => !isSafeMethod(method));
  const asChange = () => toEachRecipient(call, change(call, methods[0] ?? call.method));
  return builtInRouteEffects(call, asChange, () => {
    if (methods.length === 0) return [changeByGet(call) ?? { class: "read", decidedBy: `the method ${call.method}` }];
    return (methods.every((method) => method === "POST") ? postedRead(call) : undefined) ?? asChange();
  });
}

function change({ segments }: HttpCall, method: string): EffectDraft {
  // The path's end names what is changed. An id in it says nothing.
  const names = segments.filter((segment) => !/\d/.test(segment)).slice(-2);
  const verbs = method === "DELETE" ? ["delete"] : splitWords(names.at(-1) ?? "");
  const draft = changeNamed(verbs, names.flatMap(splitWords), method === "POST" ? "create" : "update");
  return { ...draft, decidedBy: `the method ${method} and the words of the path` };
}

/** A message has the same targets as it has when a tool sends it, so that a refusal covers both. */
function toEachRecipient({ body, url }: HttpCall, draft: EffectDraft): EffectDraft[] {
  const recipients = draft.class === "send" && isJsonObject(body) ? findRecipients(new Arguments(body)) : [];
  if (recipients.length === 0) return [draft];
  return recipients.map((target) => ({ ...draft, target, summary: `send to ${target} through ${url.host}` }));
}
