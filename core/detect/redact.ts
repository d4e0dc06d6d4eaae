import type { Json } from "#core/contract/json.ts";
import type { Redaction } from "#crds/request.ts";
import type { DataClass } from "#crds/scalars.ts";
import { secretsUnder } from "./credentials.ts";
import { findPersonalData } from "./personal.ts";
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

/** Replaces credentials and personal data with the name of their class. `keep` lists recipients that stay visible. */
export function redactText(text: string, keep: string[] = [], known: SensitiveSpan[] = []): Redacted<string> {
  const log: Log = { redactions: [], removals: [] };
  return { value: redactor(keep, log, known)(text, "", ""), ...log };
}

export function redactJson(value: Json, keep: string[] = []): Redacted<Json> {
  const log: Log = { redactions: [], removals: [] };
  return { value: rewriteTexts(value, redactor(keep, log)), ...log };
}

function redactor(keep: string[], { redactions, removals }: Log, known: SensitiveSpan[] = []): Rewrite {
  let kept: Set<string> | undefined;
  const isKept = (value: string): boolean => {
    kept ??= new Set(keep.map(recipientKey));
    return kept.has(recipientKey(value));
  };
  return (text, name, path) => {
    const secrets = secretsUnder(name, text).map(({ start, end }) => ({ start, end, class: "credential" as const }));
    const personal = findPersonalData(text, name).filter(
      ({ class: found, value }) =>
        !((found === "email" || found === "phone") && isKept(value)) &&
        !(value === text && found === "email" && ACTOR.test(path)),
    );
    if (secrets.length + personal.length + known.length === 0) return text;
    const classes = new Set<DataClass>();
    const value = replaceSpans<SensitiveSpan>(text, [...secrets, ...personal, ...known], (span) => {
      removals.push({ value: text.slice(span.start, span.end), class: span.class });
      classes.add(span.class);
      return `[redacted ${span.class}]`;
    });
    for (const found of classes) redactions.push({ path, class: found });
    return value;
  };
}

const recipientKey = (recipient: string): string =>
  recipient.includes("@") ? recipient.toLowerCase() : recipient.replace(/\D/g, "");
