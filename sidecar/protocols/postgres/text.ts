import { isAscii, isUtf8 } from "node:buffer";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import type { Fields } from "./messages.ts";

/** In these, the second byte of a character can be a backslash. Others keep ASCII's bytes for ASCII. */
const UNSAFE_ENCODINGS = ["BIG5", "GB18030", "GBK", "JOHAB", "SJIS", "SHIFT_JIS_2004", "UHC"];
/** The server tells names apart by this many bytes. */
const NAME_BYTES = 63;
const MAX_NAME_BYTES = 256;
const INTEGER_TYPES = [20, 21, 23];
const INTEGER_BYTES = [2, 4, 8];
const READING_SETTINGS = ["standard_conforming_strings", "client_encoding"];

/** The settings by which the server reads a statement. They are absent while they may have changed unreported. */
export interface Reading {
  encoding?: string;
  standardStrings?: boolean;
}

export const isPlain = ({ encoding, standardStrings }: Reading): boolean =>
  standardStrings === true && encoding !== undefined && !UNSAFE_ENCODINGS.includes(encoding);

/** `setting` is undefined where its name is not known. */
export const mayChangeReading = (setting: string | undefined): boolean =>
  setting === undefined || READING_SETTINGS.includes(setting.toLowerCase());

const decode = (bytes: Buffer, { encoding }: Reading): string =>
  bytes.toString(encoding === "UTF8" && isUtf8(bytes) ? "utf8" : "latin1");

/** `doubt` is set where the server may see other strings and statements in it than are seen here. */
export function readSql(bytes: Buffer, reading: Reading): { sql: string; doubt?: InvalidInput } {
  const sql = decode(bytes, reading);
  if (!reading.standardStrings && sql.includes("\\")) {
    return { sql, doubt: new InvalidInput("a backslash can be read only while standard_conforming_strings is on") };
  }
  if (!isAscii(bytes) && (!reading.encoding || UNSAFE_ENCODINGS.includes(reading.encoding))) {
    return { sql, doubt: new InvalidInput("the statement cannot be read in this client_encoding: use UTF8") };
  }
  return { sql };
}

/** The name of a statement or a portal. Two that the server takes for the same must be the same here. */
export function readName(fields: Fields, { encoding }: Reading): string {
  const name = fields.string();
  if (name.length > MAX_NAME_BYTES) throw new InvalidInput(`a name is over ${MAX_NAME_BYTES} bytes long`);
  if (!isAscii(name) && (encoding !== "UTF8" || name.length > NAME_BYTES)) {
    throw new InvalidInput(`a name that is not ASCII must be UTF-8, of at most ${NAME_BYTES} bytes`);
  }
  return name.toString("utf8", 0, NAME_BYTES);
}

/** The rest of a Bind message, as an approver sees it. No two values look the same. */
export function readParameters(fields: Fields, types: number[], reading: Reading): Json[] {
  const formats = fields.list(() => fields.uint16());
  return fields
    .list(() => fields.value())
    .map((value, index) => {
      if (value === null) return null;
      const isBinary = formats[formats.length === 1 ? 0 : index] === 1;
      return isBinary ? binaryValue(value, types[index]) : decode(value, reading);
    });
}

/** `text` is what the value most likely means, and what is scanned. Many drivers leave its type to the server. */
function binaryValue(value: Buffer, type = 0): Json {
  const isInteger = INTEGER_TYPES.includes(type) || (type === 0 && (value[0] === 0 || value[0] === 0xff));
  if (isInteger && INTEGER_BYTES.includes(value.length)) {
    const integer = value.length === 8 ? value.readBigInt64BE() : value.readIntBE(0, value.length);
    return { binary: `int${value.length}`, text: String(integer) };
  }
  const encoding = isUtf8(value) ? "utf8" : "latin1";
  return { binary: encoding, text: value.toString(encoding) };
}
