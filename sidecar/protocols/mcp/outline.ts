import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import { MAX_BATCH, readJson } from "./messages.ts";

/** A message's own members, and those of its result. */
const KEPT_DEPTH = 2;
const MAX_STRING = 16_384;
const MAX_OUTLINE = 2 ** 20 + MAX_BATCH * MAX_STRING;
const STRUCTURE = /["[\]{}]/g;
const STRING_STOP = /["\\]/g;

/**
 * Reads JSON of any size, and keeps what tells which request a message answers, and how. Deeper values become empty
 * and long strings `""`. The official servers write `id` last, so it is known only at the end.
 */
export class Outline {
  /** One character for each byte. */
  #kept = "";
  #depth = 0;
  #keptDepth?: number;
  /** The beginning of the string that is being read. Absent between strings. */
  #string?: string;
  #isEscaped = false;

  push(bytes: Buffer): void {
    const text = bytes.toString("latin1");
    for (let at = 0; at < text.length; )
      at = this.#string === undefined ? this.#readStructure(text, at) : this.#readString(text, at);
  }

  /** Empty if the text was not JSON, or its outline too large. */
  messages(): JsonObject[] {
    const text = new TextDecoder().decode(Buffer.from(this.#kept, "latin1"));
    return [readJson(text) ?? []].flat().filter(isJsonObject);
  }

  #readStructure(text: string, from: number): number {
    STRUCTURE.lastIndex = from;
    const end = STRUCTURE.test(text) ? STRUCTURE.lastIndex - 1 : text.length;
    const mark = text.charAt(end);
    if (this.#keeps) this.#kept += text.slice(from, end).trim();
    if (mark === '"') this.#string = "";
    else if (mark === "{" || mark === "[") {
      this.#keptDepth ??= mark === "[" ? KEPT_DEPTH + 1 : KEPT_DEPTH;
      if (this.#keeps) this.#kept += mark;
      this.#depth++;
    } else if (mark !== "") {
      this.#depth--;
      if (this.#keeps) this.#kept += mark;
    }
    return end + 1;
  }

  #readString(text: string, from: number): number {
    STRING_STOP.lastIndex = from + (this.#isEscaped ? 1 : 0);
    let end = text.length;
    this.#isEscaped = false;
    while (end === text.length && STRING_STOP.test(text)) {
      const found = STRING_STOP.lastIndex - 1;
      if (text[found] === '"') end = found;
      else this.#isEscaped = ++STRING_STOP.lastIndex > text.length;
    }
    let string = this.#string ?? "";
    if (this.#keeps && string.length <= MAX_STRING) string += text.slice(from, end);
    this.#string = end === text.length ? string : undefined;
    if (end < text.length && this.#keeps) this.#kept += `"${string.length > MAX_STRING ? "" : string}"`;
    return end + 1;
  }

  get #keeps(): boolean {
    return this.#depth <= (this.#keptDepth ?? 0) && this.#kept.length < MAX_OUTLINE;
  }
}
