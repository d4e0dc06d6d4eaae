/** Only this much of a text is sketched. */
const MAX_SKETCHED = 65_536;
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
const FULL_STOP = 46;

/** What a character is to a word, as bits. A word begins with one of the last two. */
const [OUTSIDE, JOINER, AT_SIGN, LETTER, DIGIT] = [0, 1, 2, 4, 8];
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) => characterKind(String.fromCharCode(code)));

/**
 * Hashes of what is particular to a text: each run of three words, and each word that is an address or a long number.
 * Punctuation counts for nothing, so they survive a change of format, as from JSON to CSV.
 */
export function extractFeatures(text: string): Set<number> {
  const features = new Set<number>();
  eachFeature(text, (feature) => features.add(feature));
  return features;
}

/** Every result is sketched, so this hashes each word as it reads it, and makes no string of it. */
export function eachFeature(text: string, take: (feature: number) => void): void {
  const lower = text.slice(0, MAX_SKETCHED).toLowerCase();
  let first = 0;
  let second = 0;
  for (let at = 0; at < lower.length; at++) {
    let kind = kindAt(lower, at);
    if (kind < LETTER) continue;
    const start = at;
    let third = FNV_OFFSET;
    let kinds = 0;
    for (; kind !== OUTSIDE; kind = kindAt(lower, ++at)) {
      const code = lower.charCodeAt(at);
      if (code === FULL_STOP && kindAt(lower, at + 1) === OUTSIDE) break;
      third = Math.imul(third ^ code, FNV_PRIME);
      kinds |= kind;
    }
    if (first !== 0) take(small(Math.imul(Math.imul(first, FNV_PRIME) ^ second, FNV_PRIME) ^ third));
    if (kinds & AT_SIGN || (kinds & DIGIT && at - start >= 5)) take(small(third));
    // An address says as much as two phrases do.
    if (kinds & AT_SIGN) take(small(~third));
    first = second;
    second = third;
  }
}

function kindAt(text: string, at: number): number {
  if (at >= text.length) return OUTSIDE;
  const code = text.charCodeAt(at);
  return code < ASCII_KINDS.length ? (ASCII_KINDS[code] as number) : characterKind(text.charAt(at));
}

function characterKind(character: string): number {
  if (/[\p{L}\p{N}]/u.test(character)) return /\d/.test(character) ? DIGIT : LETTER;
  if (character === "@") return AT_SIGN;
  return "._-".includes(character) ? JOINER : OUTSIDE;
}

/** At most `size` of the features. Hashes are in no order, so the smallest are a fair sample. */
export const sampleFeatures = (features: Iterable<number>, size: number): Uint32Array =>
  Uint32Array.from(features).sort().slice(0, size);

/** V8 keeps integers of 30 bits unboxed. */
const small = (value: number): number => value >>> 2;
