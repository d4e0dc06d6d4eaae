import { SENSITIVE } from "#core/decide/questions.ts";
import type { Encoder } from "./encoder.ts";

/** In tokens. A passage starts a little before its cue, and a cue near its end gets a passage of its own. */
const [LENGTH, LEAD, TAIL] = [64, 20, 12];
/** The rest of a hash or a URL says nothing more. */
const MAX_WORD_TOKENS = 16;
const CUES = new RegExp(`${SENSITIVE.source}|\\[redacted`, "gi");

export interface Token {
  id: number;
  word: string;
  /** Whether the word is one of those that made the call worth asking about. */
  isCue: boolean;
}

/** The parts of a call around its cues. Read as a whole, a long file would drown the one line that matters. */
export function passagesOf(call: string, tokenize: Encoder["tokenize"]): Token[][] {
  const tokens = tokensOf(plainText(call), tokenize);
  const passages: Token[][] = [];
  let covered = 0;
  for (const [index, { isCue }] of tokens.entries()) {
    if (!isCue || index < covered) continue;
    const start = Math.max(0, Math.min(index - LEAD, tokens.length - LENGTH));
    const end = start + LENGTH;
    passages.push(tokens.slice(start, end));
    covered = end < tokens.length ? end - TAIL : end;
  }
  return passages;
}

/** The arguments without JSON's punctuation. They cannot be parsed, because a long call arrives cut. */
const plainText = (call: string): string => call.slice(call.indexOf("\n") + 1).replace(/\\[nrt]|[\\"{}]/g, " ");

function tokensOf(text: string, tokenize: Encoder["tokenize"]): Token[] {
  const inCue = new Uint8Array(text.length);
  for (const { index, 0: cue } of text.matchAll(CUES)) inCue.fill(1, index, index + cue.length);
  return [...text.matchAll(/\S{1,40}/gu)].flatMap(({ index, 0: word }) => {
    const isCue = inCue.subarray(index, index + word.length).includes(1);
    return tokenize(word)
      .slice(0, MAX_WORD_TOKENS)
      .map((id) => ({ id, word, isCue }));
  });
}
