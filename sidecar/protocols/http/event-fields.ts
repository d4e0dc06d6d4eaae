/** One text in a line of an event stream, with one character for each byte or escape. */
export interface FieldText {
  /** Its key in the event's JSON, and how many of that name came before it. */
  name: string;
  text: string;
  /** Where in the line the character at this index begins. */
  offset(index: number): number;
}

const DATA = /^data: ?/;
/** A string, and the colon that makes it a key. With its closing quote optional, no input is read twice. */
const JSON_STRING = /"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?/g;
const ESCAPE = /\\(?:u([0-9a-fA-F]{4})|(.))/g;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

/** The string values of a `data` line that is JSON, or else all of its text. */
export function fieldTexts(line: string): FieldText[] {
  const start = DATA.exec(line)?.[0].length;
  if (start === undefined) return [];
  const data = line.slice(start).replace(/[\r\n]$/, "");
  if (!/^\s*[[{"]/.test(data)) return data ? [{ name: "", text: data, offset: (index) => start + index }] : [];

  const texts: FieldText[] = [];
  const counts = new Map<string, number>();
  let key = "";
  for (const { 1: literal = "", 2: colon, index: at } of data.matchAll(JSON_STRING)) {
    if (colon) {
      key = literal;
      continue;
    }
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    if (literal === "") continue;
    const offset = (index: number): number => start + at + 1 + escapedLength(literal, index);
    texts.push({ name: `${key} ${count}`, text: unescaped(literal), offset });
  }
  return texts;
}

const unescaped = (literal: string): string =>
  literal.replace(ESCAPE, (_, code?: string, letter = "") =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPED[letter] ?? letter),
  );

/** How much of a literal spells its first characters. */
function escapedLength(literal: string, characters: number): number {
  let length = characters;
  for (const { 0: sequence, index } of literal.matchAll(ESCAPE)) {
    if (index >= length) break;
    length += sequence.length - 1;
  }
  return length;
}
