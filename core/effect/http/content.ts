import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { MIMEType } from "node:util";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Json, JsonObject, TextField } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { parseFields } from "./fields.ts";

export const MAX_PARTS = 1000;
/** Each value is scanned by itself. A body with more separators than this is a data file, and is scanned as text. */
const MAX_VALUES = 250_000;
/** Longer text is a file rather than a value: it is bound by hash, and scanned as an attachment. */
const MAX_INLINE_BYTES = 64 * 1024;

/** A request's body, by meaning. */
export interface Content {
  /** One of `body` (JSON, text, or a form with `encoding`), `lines` (JSON Lines), `parts` and `upload`. */
  arguments: JsonObject;
  attachments: TextField[];
}

export function parseMediaType(contentType = ""): { essence: string; boundary?: string } {
  try {
    const { essence, params } = new MIMEType(contentType);
    return { essence, boundary: (essence.startsWith("multipart/") && params.get("boundary")) || undefined };
  } catch {
    return { essence: "" };
  }
}

/** Throws `InvalidInput` for JSON that two readers could read differently. */
export function readContent(bytes: Buffer, contentType?: string): Content {
  const { essence, boundary } = parseMediaType(contentType);
  if (bytes.length === 0) return { arguments: {}, attachments: [] };
  if (boundary) return readMultipart(bytes, boundary);
  const structured = isUtf8(bytes) && !hasTooManyValues(bytes) ? readStructured(bytes.toString(), essence) : undefined;
  return structured ? { arguments: structured, attachments: [] } : readOpaque(bytes, "body");
}

export function hasTooManyValues(bytes: Buffer): boolean {
  let separators = 0;
  for (const separator of Buffer.from(",&\n\r")) {
    for (let at = bytes.indexOf(separator); at !== -1; at = bytes.indexOf(separator, at + 1)) {
      if (++separators > MAX_VALUES) return true;
    }
  }
  return false;
}

function readStructured(text: string, essence: string): JsonObject | undefined {
  const isForm = essence === "application/x-www-form-urlencoded";
  // `curl -d` labels JSON as a form, and servers take it. With an ampersand in it, it could be read either way.
  const mayBeJson = isForm ? !text.includes("&") : /^$|json|yaml|^text\/plain$/.test(essence);
  const json = mayBeJson ? readJson(text) : undefined;
  if (json || !isForm) return json;
  const form = { encoding: "form", body: parseFields(text) };
  // Escapes that are not UTF-8 all decode to one character, so only the bytes tell such forms apart.
  return JSON.stringify(form).includes("\ufffd") ? { ...form, sha256: sha256(text) } : form;
}

function readJson(text: string): JsonObject | undefined {
  const body = wellFormed(text);
  if (body !== undefined) return { body };
  const lines: Json[] = [];
  for (const [line] of text.matchAll(/[^\r\n]+/g)) {
    const value = wellFormed(line);
    if (value === undefined) return undefined;
    lines.push(value);
  }
  return lines.length > 0 ? { lines } : undefined;
}

/** What is not JSON at all is still a body that some server may take, so it is judged as text. */
function wellFormed(text: string): Json | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof InvalidInput && error.message.startsWith("malformed")) return undefined;
    throw error;
  }
}

/** Short text is shown whole. Anything else is bound by its hash. */
export function readOpaque(bytes: Buffer, path: string): Content {
  if (bytes.length <= MAX_INLINE_BYTES && isText(bytes)) {
    return { arguments: { body: bytes.toString() }, attachments: [] };
  }
  const upload = { bytes: bytes.length, sha256: sha256(bytes) };
  return { arguments: { upload }, attachments: [{ path, text: textIn(bytes) }] };
}

/** Every byte but the boundary belongs to some part, the preamble too, so that none leaves unbound or unscanned. */
function readMultipart(bytes: Buffer, boundary: string): Content {
  const pieces = split(Buffer.concat([Buffer.from("\r\n"), bytes]), `\r\n--${boundary}`);
  const parts = pieces
    .filter((piece) => piece.length > 4 || !/^(--)?\s*$/.test(piece.toString()))
    .map((piece, index) => {
      const blank = piece.subarray(0, MAX_INLINE_BYTES).indexOf("\r\n\r\n");
      const start = blank !== -1 && isUtf8(piece.subarray(0, blank)) ? blank + 4 : 0;
      const headers = piece.toString("utf8", 0, start).trim();
      const name = /[; ]name="([^"]{0,200})"/.exec(headers)?.[1] ?? "";
      const content = readOpaque(piece.subarray(start), `parts[${index}]`);
      return { ...content, arguments: { name, headers, ...content.arguments } };
    });
  return {
    arguments: { parts: parts.map((part) => part.arguments) },
    attachments: parts.flatMap((part) => part.attachments),
  };
}

function split(bytes: Buffer, delimiter: string): Buffer[] {
  const pieces: Buffer[] = [];
  let start = 0;
  for (let end = bytes.indexOf(delimiter); end !== -1; end = bytes.indexOf(delimiter, start)) {
    if (pieces.length > MAX_PARTS) throw new InvalidInput(`the body has over ${MAX_PARTS} parts`);
    pieces.push(bytes.subarray(start, end));
    start = end + Buffer.byteLength(delimiter);
  }
  return [...pieces, bytes.subarray(start)];
}

const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

/** Text as it is, and of anything else the printable runs, as `strings` gives them. */
export function textIn(bytes: Buffer): string {
  if (isText(bytes)) return bytes.toString();
  return (bytes.toString("latin1").match(/[\t\n\r -~]{8}[\t\n\r -~]*/g) ?? []).join("\n");
}

export const sha256 = (data: Buffer | string): string => createHash("sha256").update(data).digest("hex");
