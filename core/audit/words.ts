/** Scripts that are written without spaces. Each of their characters counts as a word. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => String.raw`\p{sc=${script}}`)
  .join("");
const WORD_OR_SPACE = new RegExp(String.raw`\s+|[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu");
const NOT_ASCII = /\P{ASCII}/u;
/** Accents, the vowel signs that Hebrew and Arabic mostly leave out, and what cannot be seen. */
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]|\p{Default_Ignorable_Code_Point}/gu;

const fold = (text: string): string =>
  text.normalize("NFKD").toUpperCase().toLowerCase().replaceAll("ς", "σ").replace(IGNORED, "").normalize("NFC");

/** A word is `folded.slice(start, end)`. */
type Found = (folded: string, start: number, end: number, isJoined: boolean) => void;

/**
 * Calls `found` with each word, and says whether it follows the word before with no space between the two. By such pairs
 * `ann@example.com` is told from `ann@other.com, bob@example.com`.
 */
export function eachWord(text: string, found: Found): void {
  if (NOT_ASCII.test(text)) eachFoldedWord(fold(text), found);
  else eachAsciiWord(text.toLowerCase(), found);
}

function eachFoldedWord(folded: string, found: Found): void {
  let isJoined = false;
  for (const part of folded.match(WORD_OR_SPACE) ?? []) {
    const isWord = part.trim() !== "";
    if (isWord) found(part, 0, part.length, isJoined);
    isJoined = isWord;
  }
}

const isInWord = (unit: number): boolean => (unit >= 0x61 && unit <= 0x7a) || (unit >= 0x30 && unit <= 0x39);
const isSpace = (unit: number): boolean => unit === 0x20 || (unit >= 0x09 && unit <= 0x0d);

/** The same for most texts, without making a string of each word. */
function eachAsciiWord(folded: string, found: Found): void {
  let isJoined = false;
  for (let at = 0; at < folded.length; ) {
    const start = at;
    while (at < folded.length && isInWord(folded.charCodeAt(at))) at++;
    if (at > start) {
      found(folded, start, at, isJoined);
      isJoined = true;
    } else if (isSpace(folded.charCodeAt(at++))) isJoined = false;
  }
}
