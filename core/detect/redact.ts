import { isOwnPlaceholder } from "#core/contract/credential.ts";
import type { Json } from "#core/contract/json.ts";
import type { Pack } from "#crds/pack.ts";
import type { Redaction } from "#crds/request.ts";
import type { DataClass } from "#crds/scalars.ts";
import { secretsUnder } from "./credentials.ts";
import { credentialsOf, type Formats, toFormats } from "./formats.ts";
import { findPersonalData } from "./personal.ts";
import { looksRandom } from "./placeholder.ts";
import { replaceSpans, type Span } from "./span.ts";
import { type Rewrite, rewriteTexts } from "./walk.ts";

export interface Redacted<Value> {
  value: Value;
  redactions: Redaction[];
  /** The values themselves, which must go no further. */
  removals: Removal[];
}

export type Removal = { value: string; class: DataClass };
export type SensitiveSpan = Span & { class: DataClass };
type Log = Omit<Redacted<unknown>, "value">;

/** The fields in which CB4A's own records and log lines name the person who acted. An audit needs them. */
const ACTOR = /^(?:user|username|decidedBy|revokedBy|reviewedBy|approver)$/;

/** Parameters of a URL that hold a key or a signature on some services, and an ordinary name on others. */
const KEY_NAME = /(?:key|sig|code|auth|appid)(?:\[\d+\])?$/i;
const KEY_PARAMETER = new RegExp(`(?:^|\\.)query\\.${KEY_NAME.source}`, "i");

let taught: Formats | undefined;

/**
 * Has this process redact the formats in these packs too, in place of those that it was given before. A decision is
 * handed its formats. Redaction is not, because a log line belongs to no policy and no call site may forget them.
 */
export function redactFormatsOf(packs: Pack[]): void {
  taught = toFormats(credentialsOf(packs));
}

/** Changes whenever a text that was clean may no longer be. */
export const redactedFormats = (): Formats | undefined => taught;

/** Replaces credentials and personal data with the name of their class. `keep` lists recipients that stay visible. */
export function redactText(text: string, keep: string[] = [], known: SensitiveSpan[] = []): Redacted<string> {
  const log: Log = { redactions: [], removals: [] };
  return { value: redactor(keep, log, known)(text, "", ""), ...log };
}

/** `isSpare` is for a caller that shows only a part. It hears what has been found so far. */
export function redactJson(
  value: Json,
  keep: string[] = [],
  isSpare?: (items: Json[], index: number, found: Log) => boolean,
): Redacted<Json> {
  const log: Log = { redactions: [], removals: [] };
  const redacted = rewriteTexts(value, redactor(keep, log), isSpare && ((items, index) => isSpare(items, index, log)));
  return { value: redacted, ...log };
}

function redactor(keep: string[], { redactions, removals }: Log, known: SensitiveSpan[] = []): Rewrite {
  let kept: Set<string> | undefined;
  const isKept = (value: string): boolean => {
    if (keep.length === 0) return false;
    kept ??= new Set(keep.map(recipientKey));
    return kept.has(recipientKey(value));
  };
  return (text, name, path) => {
    const isKey = name !== "" && isKeyParameter(text, name, path);
    const spans = isKey ? [{ start: 0, end: text.length }] : secretsUnder(name, text, taught);
    const data = findPersonalData(text, name);
    if (spans.length + data.length + known.length === 0) return text;
    const hidden: SensitiveSpan[] = [];
    for (const { start, end } of spans) {
      if (!isOwnPlaceholder(text.slice(start, end))) hidden.push({ start, end, class: "credential" });
    }
    for (const datum of data) {
      const isContact = datum.class === "email" || datum.class === "phone";
      const isActor = datum.class === "email" && datum.value === text && ACTOR.test(path);
      if (!isActor && !(isContact && isKept(datum.value))) hidden.push(datum);
    }
    const classes: DataClass[] = [];
    const value = replaceSpans(text, known.length > 0 ? hidden.concat(known) : hidden, (span) => {
      removals.push({ value: text.slice(span.start, span.end), class: span.class });
      if (!classes.includes(span.class)) classes.push(span.class);
      return `[redacted ${span.class}]`;
    });
    for (const found of classes) redactions.push({ path, class: found });
    return value;
  };
}

const isKeyParameter = (text: string, name: string, path: string): boolean =>
  KEY_NAME.test(name) && KEY_PARAMETER.test(path) && (looksRandom(text) || /^sig$/i.test(name));

const recipientKey = (recipient: string): string =>
  recipient.includes("@") ? recipient.toLowerCase() : recipient.replace(/\D/g, "");
