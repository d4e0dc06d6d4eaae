import type { RuleMatch } from "#core/contract/effect.ts";
import { isJsonObject } from "#core/contract/json.ts";
import { Arguments } from "../tool/roles.ts";
import { findRecipients } from "../tool/target.ts";
import { clearVerbs, splitWords } from "../tool/verbs.ts";
import { type EffectDraft, type HttpCall, isSafeMethod } from "./call.ts";
import { METHOD_OVERRIDE_HEADERS } from "./endpoint.ts";
import { stringsAt } from "./fields.ts";
import { changeCalled, changeNamed, namesRead } from "./naming.ts";
import { postedRead } from "./posted-reads.ts";
import { HTTP_RULES } from "./rules.ts";

/** APIs on which a GET does whatever the method's name says. */
const NAMED_BY_PATH = /^(slack\.com\/api|api\.telegram\.org\/bot[^/]*)\/[^/]+$/;
const METADATA_HOST = /^(169\.254\.169\.254|fd00:ec2::254|metadata|metadata\.google\.internal|100\.100\.100\.200)$/;
const METADATA_SECRET = /security-credentials\/.|\/(token|identity|user-data|kube-env)\/?$/;
const SECRET_STORE = [
  /^[^/]+\/v1\/(secret|kv)\/(?!metadata\/)./,
  /^secretmanager\.googleapis\.com\/.*:access$/,
  /^[^/]+\.vault\.azure\.net\/secrets\/./,
];

/** Any HTTP API, from its method and the words of its path. */
export function restEffects(call: HttpCall): EffectDraft[] {
  const method = possibleMethods(call).find((one) => !isSafeMethod(one));
  if (!method) return [changeByGet(call) ?? { class: "read", ruleMatches: secretMatches(call) }];
  const read = possibleMethods(call).every((one) => one === "POST" || isSafeMethod(one)) ? postedRead(call) : undefined;
  return read ?? toEachRecipient(call, change(call, method));
}

/** Frameworks let a header or a field replace the method. */
export function possibleMethods({ method, headers, query, body }: HttpCall): string[] {
  const overrides = [
    ...METHOD_OVERRIDE_HEADERS.flatMap((name) => headers[name] ?? []),
    ...stringsAt(query, "_method"),
    ...stringsAt(body, "_method"),
  ];
  return [...overrides.map((override) => override.toUpperCase()), method];
}

function change({ segments }: HttpCall, method: string): EffectDraft {
  // The path's end names what is changed. An id in it says nothing.
  const names = segments.filter((segment) => !/\d/.test(segment)).slice(-2);
  const subject = names.flatMap(splitWords);
  if (method === "DELETE") return changeNamed(["delete"], subject);
  return changeNamed(splitWords(names.at(-1) ?? ""), subject, method === "POST" ? "create" : "update");
}

/** A page or a package may be named `delete` or `send`, so a GET is a change only where it also passes arguments. */
function changeByGet({ segments, query, url, path }: HttpCall): EffectDraft | undefined {
  const last = segments.at(-1) ?? "";
  if (NAMED_BY_PATH.test(url.hostname + path)) {
    return namesRead(last) || /\.(info|history|replies|test)$/.test(last) ? undefined : changeCalled(last);
  }
  const names = query ? [last.replace(/\.(php|aspx?|cgi)$/, ""), ...stringsAt(query, "action")] : [];
  const harms = (name: string): boolean =>
    /^[a-z_-]{1,40}$/i.test(name) && /^(destroy|send|spend)$/.test(clearVerbs.get(splitWords(name)[0] ?? "") ?? "");
  const name = names.find(harms);
  return name === undefined ? undefined : changeCalled(name);
}

function secretMatches({ proposal: { host }, path }: HttpCall): RuleMatch[] {
  if (METADATA_HOST.test(host) && METADATA_SECRET.test(path)) return [{ rule: HTTP_RULES.instanceCredentials }];
  return SECRET_STORE.some((store) => store.test(host + path)) ? [{ rule: HTTP_RULES.secretRead }] : [];
}

/** A message has the same targets as it has when a tool sends it, so that a refusal covers both. */
function toEachRecipient({ body, url }: HttpCall, draft: EffectDraft): EffectDraft[] {
  const recipients = draft.class === "send" && isJsonObject(body) ? findRecipients(new Arguments(body)) : [];
  if (recipients.length === 0) return [draft];
  return recipients.map((target) => ({ ...draft, target, summary: `send to ${target} through ${url.host}` }));
}
