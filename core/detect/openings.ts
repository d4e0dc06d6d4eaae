const HASH_BITS = 18;
const GOLDEN_RATIO = 0x9e3779b1;
/** Characters are taken as seven bits each. Whatever that confuses, the caller's exact comparison rules out. */
const [CHARACTER, PAIR] = [0x7f, 0x3fff];

const slot = (four: number): number => Math.imul(four, GOLDEN_RATIO) >>> (32 - HASH_BITS);
const shiftIn = (four: number, code: number): number => ((four << 7) | (code & CHARACTER)) & 0xfffffff;
const codeAt = (text: string, at: number): number => (at < text.length ? text.charCodeAt(at) : 0);

function fourAt(text: string, at: number): number {
  let four = 0;
  for (let offset = 0; offset < 4; offset++) four = shiftIn(four, codeAt(text, at + offset));
  return four;
}

/** Says where one of many fixed texts may begin, at the same cost for each character however many there are. */
export class Openings {
  /** A bit for each hash of four characters, and a byte for each pair that begins a shorter text. */
  readonly #long = new Uint8Array(2 ** HASH_BITS / 8);
  readonly #short = new Uint8Array(PAIR + 1);

  /** Takes a text of at least two characters. */
  add(fixed: string): void {
    const four = fourAt(fixed, 0);
    const bit = slot(four);
    if (fixed.length < 4) this.#short[four >> 14] = 1;
    else this.#long[bit >> 3] = (this.#long[bit >> 3] ?? 0) | (1 << (bit & 7));
  }

  /** The first such place from `from` and before `end`, or -1. */
  next(text: string, from: number, end: number): number {
    let four = fourAt(text, from);
    for (let at = from; at < end; at++) {
      const bit = slot(four);
      if (this.#short[four >> 14] === 1 || ((this.#long[bit >> 3] ?? 0) >> (bit & 7)) & 1) return at;
      four = shiftIn(four, codeAt(text, at + 4));
    }
    return -1;
  }
}
