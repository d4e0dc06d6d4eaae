import { LRUCache } from "lru-cache";

const REMEMBERED_CHARACTERS = 8 * 2 ** 20;
const SAMPLE = 32;

/** The texts that earlier requests carried. Hashing all of a history costs more than parsing it, and comparing does not. */
export class SentTexts {
  readonly #bySample = new LRUCache<string, string>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: (text, sample) => text.length + sample.length + 64,
  });

  has(text: string): boolean {
    return this.#bySample.get(sample(text)) === text;
  }

  /** Of two texts with one sample only the later is kept, and the other is simply read again. */
  add(text: string): void {
    this.#bySample.set(sample(text), text);
  }

  clear(): void {
    this.#bySample.clear();
  }
}

function sample(text: string): string {
  if (text.length <= 4 * SAMPLE) return text;
  const middle = text.length >> 1;
  return `${text.length} ${text.slice(0, SAMPLE)}${text.slice(middle, middle + SAMPLE)}${text.slice(-SAMPLE)}`;
}
