import type { Formats } from "./formats.ts";
import { isSecretName } from "./named-secrets.ts";
import { KEY_HEADER } from "./private-keys.ts";
import { allMatches } from "./span.ts";
import { hasTokenPrefix } from "./tokens.ts";

/** No credential that can be recognised is longer. */
export const MAX_CREDENTIAL = 16_384;

/** Printable ASCII, but for what ends a value in JSON, markup and prose. */
const WORD_CHARACTER = /[!#-&(-;=?-[\\^-z|~]/;
const WRAPPED_LINE = /(?:^|\n)(?=[^\n]{0,76}[A-Z])[A-Za-z0-9+/]{60,76}\r?\n$/;
const NAME_BEFORE_VALUE = /([\w-]{1,40})\\?["']? {0,4}[:=] {0,4}\\?["']?$/;

/** Where a credential may have begun that the text does not finish. The text's length if nowhere. */
export function unfinishedFrom(text: string, taught?: Formats): number {
  return Math.min(openKey(text), openWord(text, taught));
}

function openKey(text: string): number {
  const header = text.includes("PRIVATE KEY") ? allMatches(KEY_HEADER, text).at(-1) : undefined;
  const isOpen = header && text.length - header.index < MAX_CREDENTIAL && !text.includes("-----END", header.index);
  return isOpen ? header.index : text.length;
}

/** A short plain word is let go: at worst it is the first letters of a public prefix. */
function openWord(text: string, taught?: Formats): number {
  let start = text.length;
  while (start > text.length - MAX_CREDENTIAL && WORD_CHARACTER.test(text.charAt(start - 1))) start--;
  const word = text.slice(start);
  const before = text.slice(Math.max(0, start - 80), start);
  const wrapped = WRAPPED_LINE.exec(before);
  if (wrapped) return start - wrapped[0].length;
  const isNamed = isSecretName(NAME_BEFORE_VALUE.exec(before)?.[1] ?? "") || /(?:key|password|pwd|secret)=/i.test(word);
  return isNamed || hasTokenPrefix(word, taught) || word.includes("://") || looksEncoded(word) ? start : text.length;
}

function looksEncoded(word: string): boolean {
  return /%[0-9a-f]|\\[ux]/i.test(word) || /(?=.{1,11}[A-Z\d])[\w+/=-]{12}$/.test(word.slice(-12)) || word.length > 64;
}
