import { hash } from "node:crypto";
import { type Judgement, PRIVATE_KEY, type Secret, weak } from "./secret.ts";
import { allMatches, groupSpan, toSpan } from "./span.ts";

export const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** Optional armour headers, then the encoded key, however it is indented, quoted or escaped. */
const KEY_BODY = /^(?:\s{1,16}[A-Z][\w-]{1,20}: [^\n]{1,80}){0,3}[\w+/=\s\\"',:>#|→]*/;
const KEY_MATERIAL = /[A-Za-z0-9+/]{40,80}/;
const PUTTY_KEY = /Private-Lines: \d{1,3}((?:\r?\n[A-Za-z0-9+/=]{40,64}){1,128})/dg;
/** Keys that ship outside any test's folder, by how the SHA-256 of their first line begins. */
const PUBLISHED_KEYS = new Map([["90ebeb9470b4b0219991996377ee4003", "the test root of Go's crypto/x509"]]);

export function privateKeys(text: string): Secret[] {
  const armoured = text.includes("PRIVATE KEY") ? allMatches(KEY_HEADER, text) : [];
  const putty = text.includes("-Lines: ") ? allMatches(PUTTY_KEY, text) : [];
  const spans = [...armoured.flatMap((header) => keyAfter(header, text)), ...putty.map((key) => groupSpan(key, 1))];
  return spans.map((span) => ({ ...span, label: PRIVATE_KEY, ...judgeKey(text.slice(span.start, span.end)) }));
}

function judgeKey(key: string): Judgement {
  const published = PUBLISHED_KEYS.get(hash("sha256", KEY_MATERIAL.exec(key)?.[0] ?? "").slice(0, 32));
  return published ? weak(published) : { confidence: "certain", selfMade: true };
}

function keyAfter(header: RegExpExecArray, text: string): Pick<Secret, "start" | "end">[] {
  const { start, end } = toSpan(header);
  const rest = text.slice(end, end + 16_384);
  const footer = rest.indexOf("-----");
  const body = footer !== -1 && rest.startsWith("-----END", footer) ? rest.slice(0, footer) : KEY_BODY.exec(rest)?.[0];
  const material = body?.slice(0, 400).match(KEY_MATERIAL)?.[0];
  if (body === undefined || material === undefined || /example/i.test(body) || /xxxxx/i.test(material)) return [];
  // A manual shows a key's first line or two, and leaves out the rest.
  const isElided = /^[^.…]{0,300}(?:\.\.\.|…)/.test(rest.slice(0, body.length + 3));
  return isElided ? [] : [{ start, end: end + body.length }];
}
