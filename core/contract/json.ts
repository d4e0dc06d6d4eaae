/** A number that a double cannot hold. Rounding it would let two different calls share one digest. */
export class ExactNumber {
  readonly #literal: string;

  constructor(literal: string) {
    this.#literal = literal;
  }

  toString(): string {
    return this.#literal;
  }

  /** The nearest double, for readers that compare sizes. `stringifyJson` keeps every digit. */
  toJSON(): number {
    return Number(this.#literal);
  }
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** Significant digits and exponent, so that every spelling of one number gives one text. */
export function normalizeNumber(literal: string): string {
  const [mantissa = "", exponent = "0"] = literal.toLowerCase().split("e");
  const [whole = "", fraction = ""] = mantissa.replace("-", "").split(".");
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  if (end === 0) return "0";
  const scale = BigInt(exponent) + BigInt(digits.length - end - fraction.length);
  return `${mantissa.startsWith("-") ? "-" : ""}${digits.slice(0, end)}e${scale}`;
}

/** Like `JSON.stringify`, but exact numbers keep their digits. */
export const stringifyJson = (value: Json): string =>
  holdsExactNumber(value) ? serialize(value, false, Infinity) : JSON.stringify(value);

/** What `stringifyJson` gives, cut to `length`, at the cost of that much. */
export const startOfJson = (value: Json, length: number): string => serialize(value, false, length).slice(0, length);

/** One text per meaning: keys sorted, no white space, numbers in one spelling. */
export const canonicalJson = (value: Json): string => serialize(value, true, Infinity);

function holdsExactNumber(value: Json): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (value instanceof ExactNumber) return true;
  if (Array.isArray(value)) return value.some(holdsExactNumber);
  for (const key in value) if (holdsExactNumber(value[key] as Json)) return true;
  return false;
}

/** Matches all that `JSON.stringify` would escape, and a little more. */
const NOT_PLAIN = /[^ !#-[\]-\ud7ff]/;

/** Most strings need no escape, and finding that out costs less than a call of `JSON.stringify`. */
const quote = (text: string): string => (NOT_PLAIN.test(text) ? JSON.stringify(text) : `"${text}"`);

/**
 * Hands over `canonicalJson` in parts, so that a large value is never one text. Gives the bytes that `stringifyJson`
 * would take, which differs only in the order of keys and the spelling of numbers.
 */
export function writeCanonicalJson(value: Json, take: (part: string) => void): number {
  let bytes = 0;
  const writer = new JsonWriter(true, Infinity, (part) => {
    bytes += Buffer.byteLength(part);
    take(part);
  });
  writer.write(value);
  return bytes + writer.savedOnNumbers;
}

function serialize(value: Json, canonical: boolean, room: number): string {
  const parts: string[] = [];
  new JsonWriter(canonical, room, (part) => parts.push(part)).write(value);
  return parts.join("");
}

const PART_CHARACTERS = 16 * 1024;
const KEPT_LABELS = 256;

/** An object's keys as it lists them, and as they are written. */
interface Shape {
  listed: string[];
  keys: string[];
  labels: string[];
}

/** Only the first `room` characters are sure to be right, and the work stops soon after them. */
class JsonWriter {
  savedOnNumbers = 0;
  readonly #canonical: boolean;
  readonly #take: (part: string) => void;
  #room: number;
  #part = "";
  #shape?: Shape;

  constructor(canonical: boolean, room: number, take: (part: string) => void) {
    this.#canonical = canonical;
    this.#room = room;
    this.#take = take;
  }

  write(value: Json): void {
    this.#add(value);
    this.#take(this.#part);
  }

  #add(value: Json): void {
    if (typeof value === "string")
      this.#write(quote(value.length > this.#room ? value.slice(0, Math.max(0, this.#room)) : value));
    else if (typeof value !== "object" || value === null) this.#write(JSON.stringify(value));
    else if (value instanceof ExactNumber) this.#addExact(String(value));
    else if (Array.isArray(value)) this.#addItems(value);
    else this.#addMembers(value);
  }

  #addExact(literal: string): void {
    const written = this.#canonical ? normalizeNumber(literal) : literal;
    this.savedOnNumbers += literal.length - written.length;
    this.#write(written);
  }

  #addItems(items: Json[]): void {
    this.#write("[");
    for (let index = 0; index < items.length && this.#room > 0; index++) {
      if (index > 0) this.#write(",");
      this.#add(items[index] as Json);
    }
    this.#write("]");
  }

  #addMembers(object: JsonObject): void {
    const { keys, labels } = this.#shapeOf(object);
    let isEmpty = true;
    for (let index = 0; index < keys.length && this.#room > 0; index++) {
      const key = keys[index] as string;
      const item = object[key];
      if (item === undefined) continue;
      const label = labels[index] ?? `${quote(key)}:`;
      if (index < KEPT_LABELS) labels[index] = label;
      this.#write((isEmpty ? "{" : ",") + label);
      this.#add(item);
      isEmpty = false;
    }
    this.#write(isEmpty ? "{}" : "}");
  }

  /** The rows of a list have the same keys, which are sorted and quoted once. */
  #shapeOf(object: JsonObject): Shape {
    const listed = Object.keys(object);
    const last = this.#shape;
    if (last?.listed.length === listed.length && listed.every((key, index) => key === last.listed[index])) return last;
    this.#shape = { listed, keys: this.#canonical ? listed.toSorted() : listed, labels: [] };
    return this.#shape;
  }

  #write(piece: string): void {
    this.#room -= piece.length;
    this.#part += piece;
    if (this.#part.length < PART_CHARACTERS) return;
    this.#take(this.#part);
    this.#part = "";
  }
}

/** A piece of text, and where in the call it stands. */
export interface TextField {
  path: string;
  text: string;
}

const PATH = { longest: 512, start: 320, end: 128 };

/** Each member's path repeats its parent's, so a parent's that is longer than any in real use loses its middle. */
export const asParent = (path: string): string =>
  path.length > PATH.longest ? `${path.slice(0, PATH.start)}…${path.slice(-PATH.end)}` : path;

/** As `textFields`, for a caller with no use for the paths, which take more memory than the texts. */
export function textsIn(value: Json, found: string[] = []): string[] {
  if (Array.isArray(value)) for (const item of value) textsIn(item, found);
  else if (isJsonObject(value)) for (const key of Object.keys(value)) textsIn(value[key] as Json, found);
  else if (value !== null && typeof value !== "boolean") found.push(String(value));
  return found;
}

/** Every string and number in a value, with paths such as `items[0].name`. */
export function textFields(value: Json, path = "", found: TextField[] = []): TextField[] {
  if (Array.isArray(value)) {
    const parent = asParent(path);
    for (let index = 0; index < value.length; index++) textFields(value[index] as Json, `${parent}[${index}]`, found);
  } else if (isJsonObject(value)) {
    const parent = path && `${asParent(path)}.`;
    for (const key of Object.keys(value)) textFields(value[key] as Json, parent + key, found);
  } else if (value !== null && typeof value !== "boolean") {
    found.push({ path, text: String(value) });
  }
  return found;
}
