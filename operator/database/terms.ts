import { countedName } from "#core/audit/action.ts";
import type { Entry } from "#core/audit/entry.ts";
import { FIELDS, type Field, fieldValues, searchedTexts } from "#core/audit/fields.ts";
import { eachWord } from "#core/audit/words.ts";

/**
 * A term is a field's value, a word or a pair of words, as a hash of 53 bits: of a prefix, a NUL and a text. The prefix is
 * `=` and the field's name, nothing, or the first word. Stored terms depend on this hash.
 */
function hash(prefix: string, from: number, to: number, text: string, start: number, end: number): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x9e3779b9 | 0;
  // It reads a stretch of each, without the cost of cutting them out and joining them.
  for (let index = from - to - 1; index < end - start; index++) {
    const unit = index >= 0 ? text.charCodeAt(start + index) : index === -1 ? 0 : prefix.charCodeAt(to + 1 + index);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul(high ^ unit, 0x5bd1e995);
    high ^= high >>> 15;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** A name is found as it is stored, and as statistics show it. */
export function comparable(field: Field | "namespace", value: string): string {
  const name = field === "tool" || field === "host" || field === "rule" ? countedName(value) : value;
  return field === "result" || field === "host" ? name.toLowerCase() : name;
}

const PREFIXES = Object.fromEntries(["namespace", ...FIELDS].map((field) => [field, `=${field}`]));

export function fieldTerm(field: Field | "namespace", value: string): number {
  const [prefix = "", text] = [PREFIXES[field], comparable(field, value)];
  return hash(prefix, 0, prefix.length, text, 0, text.length);
}

/** Adds them to `terms`, as often as they occur. */
export function textTerms(text: string, terms: number[] = []): number[] {
  let before = "";
  let from = 0;
  let to = 0;
  eachWord(text, (folded, start, end, isJoined) => {
    terms.push(hash("", 0, 0, folded, start, end));
    if (isJoined) terms.push(hash(before, from, to, folded, start, end));
    before = folded;
    from = start;
    to = end;
  });
  return terms;
}

/** Each once and in order, which spares the index sorting them. */
export function entryTerms(entry: Omit<Entry, "chain" | "hash">): number[] {
  const terms = [fieldTerm("namespace", entry.namespace)];
  const fields = fieldValues(entry);
  // A trace id has a column of its own. Only a review names more than one.
  if (entry.record.kind !== "review") fields.traceId = [];
  for (const field of FIELDS)
    for (const value of fields[field]) if (value !== undefined) terms.push(fieldTerm(field, value));
  for (const text of searchedTexts(entry)) if (text) textTerms(text, terms);
  return distinct(terms);
}

/** Past this many, an agent could choose words whose terms crowd into one stretch of the slots. */
const FEW_TERMS = 512;
const FREE = 2 ** 53;
const slots = new Float64Array(3 * FEW_TERMS);

/** Hashes are spread evenly, so a term's value tells nearly where it belongs. A greater one that is there moves on. */
function distinct(terms: number[]): number[] {
  if (terms.length > FEW_TERMS) return [...new Set(new Float64Array(terms).sort())];
  const spread = 2 * terms.length;
  const end = spread + terms.length;
  slots.fill(FREE, 0, end);
  for (let term of terms) {
    for (let place = Math.floor((term / FREE) * spread); term !== FREE; place++) {
      const held = slots[place] as number;
      if (held === term) break;
      if (held < term) continue;
      slots[place] = term;
      term = held;
    }
  }
  const sorted: number[] = [];
  for (let place = 0; place < end; place++) if (slots[place] !== FREE) sorted.push(slots[place] as number);
  return sorted;
}

/** As PostgreSQL reads an array. */
export const arrayText = (numbers: Iterable<number>): string => `{${[...numbers].join()}}`;
