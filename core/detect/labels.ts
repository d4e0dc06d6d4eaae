import { textBefore } from "./span.ts";

/** A label may stand this far ahead of its number, which leaves room for a few others in a list. */
const REACH = 120;
/** A table's rows and headings are read up to this length. */
const TABLE_REACH = 600;

export const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** What may stand between a label and its number, as in "order no. is #7 or 8". */
const FILLERS = wordSet("number num no nr code value is was are were of and or the s");
const CLAUSE_END = /(?<!\b(?:no|nr|ref))[.!?]\s|;|(?<=[a-z])[,\n]|\n\n/i;
const SEPARATORS = [/\t/, /\|/, /[,;](?! )/];

/** The words of prose and of identifiers, in lower case. `spanIds` gives "span" and "ids". */
export const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z])(?=[A-Z])/g, "$1 ")
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

/**
 * The two words that say what the number at `start` is, nearest first. They come from the heading of its column, the
 * text ahead of it, or the key that the text stands under.
 */
export function labelOf(text: string, start: number, key: string): string[] {
  const ahead = headingOf(text, start) ?? `${start < REACH ? key : ""} ${textBefore(text, start, REACH)}`;
  const sentence = ahead.split(CLAUSE_END).at(-1) ?? "";
  return wordsOf(sentence)
    .map((word) => word.replace(/(?<=[^su])s$/, ""))
    .filter((word) => !FILLERS.has(word))
    .slice(-2)
    .reverse();
}

/** The heading is in the nearest line above with as many cells and no digit, or else in the text's first line. */
function headingOf(text: string, start: number): string | undefined {
  const above = textBefore(text, start, TABLE_REACH).split("\n");
  const ahead = above.pop() ?? "";
  if (above.length === 0) return undefined;
  const row = ahead + text.slice(start, start + TABLE_REACH).split("\n", 1)[0];
  const separator = SEPARATORS.find((mark) => mark.test(row));
  if (!separator) return undefined;
  const cells = ahead.split(separator);
  if (/\p{L}/u.test(cells.at(-1) ?? "")) return undefined;
  const width = row.split(separator).length;
  return [...text.slice(0, TABLE_REACH).split("\n", 1), ...above]
    .findLast((line) => !/\d/.test(line) && /\p{L}/u.test(line) && line.split(separator).length === width)
    ?.split(separator)[cells.length - 1];
}

/** Things that are numbered, and are no person. */
const NUMBERED_THINGS = wordSet(`
  order invoice receipt po quote booking reservation confirmation ticket case claim contract voucher coupon
  tracking parcel package shipment consignment waybill awb fedex ups usps dhl
  imei imeisv meid imsi iccid sim serial sn device asset part model sku item product barcode ean upc gtin isbn lot batch
  span trace snowflake tweet status channel guild thread request correlation session event transaction txn tx
  job run build pipeline commit revision version migration sequence seq offset cursor inode pid block
  timestamp ts epoch time nonce seed hash checksum crc count counter size total`);
const IDENTIFIER = wordSet("id uid identifier ref reference");

/** "Order number" and "span_id" name a thing. "Customer id" does not. */
export const namesThing = ([last = "", previous = ""]: string[]): boolean =>
  NUMBERED_THINGS.has(last) || (NUMBERED_THINGS.has(previous) && (IDENTIFIER.has(last) || previous === "sim"));

export const namesIdentifier = ([last = ""]: string[]): boolean => IDENTIFIER.has(last);
