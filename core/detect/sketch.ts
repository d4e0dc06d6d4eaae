/** Only this much of a text is sketched. */
const MAX_SKETCHED = 65_536;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}@._-]{0,127}/gu;
const FNV_PRIME = 0x01000193;

/**
 * Hashes of what is particular to a text: each run of three words, and each word that is an address or a long number.
 * Punctuation counts for nothing, so they survive a change of format, as from JSON to CSV.
 */
export function featuresOf(text: string): Set<number> {
  const features = new Set<number>();
  eachFeature(text, (feature) => features.add(feature));
  return features;
}

export function eachFeature(text: string, take: (feature: number) => void): void {
  let first = 0;
  let second = 0;
  for (const found of text.slice(0, MAX_SKETCHED).toLowerCase().match(WORD) ?? []) {
    const word = found.endsWith(".") ? found.slice(0, -1) : found;
    const third = hash(word);
    if (first !== 0) take(small(Math.imul(Math.imul(first, FNV_PRIME) ^ second, FNV_PRIME) ^ third));
    const isAddress = word.includes("@");
    if (isAddress || (word.length >= 5 && /\d/.test(word))) take(small(third));
    // An address says as much as two phrases do.
    if (isAddress) take(small(~third));
    first = second;
    second = third;
  }
}

/** At most `size` of the features. Hashes are in no order, so the smallest are a fair sample. */
export const sampleOf = (features: Iterable<number>, size: number): Uint32Array =>
  Uint32Array.from(features).sort().slice(0, size);

/** V8 keeps integers of 30 bits unboxed. */
const small = (value: number): number => value >>> 2;

function hash(word: string): number {
  let value = 0x811c9dc5;
  for (let index = 0; index < word.length; index++) value = Math.imul(value ^ word.charCodeAt(index), FNV_PRIME);
  return value;
}
