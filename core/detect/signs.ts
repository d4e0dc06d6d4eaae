// Most values of a JSON document are short, and hold nothing. One pass over such a value tells every detector whether
// it has anything to look for. A sign that is wrongly present only costs time, so a long text counts as having all.

/** From this length on, a text is searched by each detector, and what they find is remembered. */
export const SHORT = 128;
/** No token or encoded text is shorter. */
export const SHORTEST_TOKEN = 16;
/** No personal number has fewer. */
const FEWEST_DIGITS = 6;

export const SIGN = {
  /** An escape, or a run that may be base64 or hex. */
  encoding: 1,
  at: 2,
  colon: 4,
  equals: 8,
  /** `<` or `(`. */
  bracket: 16,
  space: 32,
  letter: 64,
  /** As many digits as a personal number has. */
  number: 128,
  /** A word as long as a token. */
  longWord: 256,
};
const ALL = 511;
const [DIGIT, BASE64] = [512, 1024];

const CHARACTERS: [RegExp, number][] = [
  [/[%\\&]/, SIGN.encoding],
  [/@/, SIGN.at],
  [/:/, SIGN.colon],
  [/=/, SIGN.equals],
  [/[<(]/, SIGN.bracket],
  [/[^!-\x7f]/, SIGN.space],
  [/[A-Za-z]/, SIGN.letter],
  [/\d/, DIGIT],
  [/[\w+/-]/, BASE64],
];
const KINDS = Uint16Array.from({ length: 128 }, (_, code) =>
  CHARACTERS.reduce((kind, [pattern, sign]) => (pattern.test(String.fromCharCode(code)) ? kind | sign : kind), 0),
);

const kindOf = (code: number): number => (code < 128 ? (KINDS[code] as number) : 0);

export const isBase64Character = (code: number): boolean => (kindOf(code) & BASE64) !== 0;

let lastText = "";
let lastSigns = 0;

/** Whether a text may have any of these signs, which are joined with `|`. */
export function hasSign(text: string, signs: number): boolean {
  if (text.length >= SHORT) return true;
  // The detectors ask about one value in turn.
  if (text !== lastText) {
    lastText = text;
    lastSigns = signsIn(text);
  }
  return (lastSigns & signs) !== 0;
}

function signsIn(text: string): number {
  let signs = 0;
  let digits = 0;
  let run = 0;
  let word = 0;
  for (let at = 0; at < text.length; at++) {
    const kind = kindOf(text.charCodeAt(at));
    signs |= kind;
    if (kind & DIGIT) digits++;
    run = kind & BASE64 ? run + 1 : 0;
    word = kind & SIGN.space ? 0 : word + 1;
    if (run === SHORTEST_TOKEN) signs |= SIGN.encoding;
    if (word === SHORTEST_TOKEN) signs |= SIGN.longWord;
  }
  return (digits >= FEWEST_DIGITS ? signs | SIGN.number : signs) & ALL;
}
