/** One way to write a secret, with a character for each byte. Each step lists the spellings that may stand there. */
export type Form = string[][];

/** Anything shorter turns up by chance in ordinary data. */
export const MIN_MASKED_BYTES = 6;

const NAMED_ESCAPES: Record<string, string[]> = {
  '"': ['\\"', '\\\\\\"', "&quot;", '""'],
  "'": ["\\'", "&apos;", "''"],
  "\\": ["\\\\", "\\\\\\\\"],
  "/": ["\\/", "\\\\/", "\\\\\\/"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  " ": ["+"],
};

/** The forms in which a server may send a secret back. */
export function formsOf(secret: string): Form[] {
  const bytes = Buffer.from(secret);
  if (bytes.length < MIN_MASKED_BYTES) return [];
  const hex = bytes.toString("hex");
  const utf16 = Buffer.from(secret, "utf16le").toString("latin1").replace(/\0$/, "");
  return [
    [...secret].map(spellings),
    ...[0, 1, 2].map((offset) => [...base64Core(bytes, offset)].map(base64Spellings)),
    [...hex].map((digit) => bothCases(digit)),
    [...utf16].map((byte) => [byte]),
  ];
}

/** Encoders differ in which characters they escape, so each character may be escaped or not. */
function spellings(character: string): string[] {
  if (/[A-Za-z0-9]/.test(character)) return [character];
  const bytes = Buffer.from(character);
  const code = character.codePointAt(0) as number;
  const inUrl = bothCases(bytes.toString("hex")).map((hex) => hex.replace(/../g, "%$&"));
  const units = Buffer.from(character, "utf16le").swap16().toString("hex");
  const inJson = bothCases(units).map((hex) => hex.replace(/..../g, "\\u$&"));
  return [
    bytes.toString("latin1"),
    ...inUrl.flatMap((once) => [once, once.replaceAll("%", "%25")]),
    ...inJson.flatMap((once) => [once, once.replaceAll("\\", "\\\\")]),
    ...[`&#${code};`, ...bothCases(code.toString(16)).map((hex) => `&#x${hex};`)],
    ...(NAMED_ESCAPES[character] ?? []),
  ];
}

const bothCases = (text: string): string[] => [...new Set([text, text.toUpperCase()])];

/** The characters that the secret alone decides, where `offset` bytes precede it in its group of three. */
function base64Core(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
}

const URL_SAFE: Record<string, string> = { "+": "-", "/": "_" };

const base64Spellings = (character: string): string[] => spellings(character).concat(URL_SAFE[character] ?? []);
