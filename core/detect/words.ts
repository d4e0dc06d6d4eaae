import type { Span } from "./span.ts";

/** No token or encoded text is shorter. */
const SHORTEST = 16;
const SPACE = 32;
const WHITE_SPACE = /[\t\n\r ]/g;

/** The first word that is long enough to be a token or encoded text. Prose has few, and this skips from space to space. */
export function nextLongWord(text: string, from = 0): Span | undefined {
  for (let start = from; start + SHORTEST <= text.length; ) {
    let at = start + SHORTEST - 1;
    while (at >= start && text.charCodeAt(at) > SPACE) at--;
    if (at < start) {
      WHITE_SPACE.lastIndex = start + SHORTEST;
      return { start, end: WHITE_SPACE.test(text) ? WHITE_SPACE.lastIndex - 1 : text.length };
    }
    start = at + 1;
  }
  return undefined;
}
