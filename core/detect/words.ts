import { isBase64Character, SHORTEST_TOKEN } from "./signs.ts";
import type { Span } from "./span.ts";

const SPACE = 32;
const WHITE_SPACE = /[\t\n\r ]/g;

/** The first word that is long enough to be a token or encoded text. Prose has few, and this skips from space to space. */
export function nextLongWord(text: string, from = 0): Span | undefined {
  for (let start = from; start + SHORTEST_TOKEN <= text.length; ) {
    let at = start + SHORTEST_TOKEN - 1;
    while (at >= start && text.charCodeAt(at) > SPACE) at--;
    if (at < start) {
      WHITE_SPACE.lastIndex = start + SHORTEST_TOKEN;
      return { start, end: WHITE_SPACE.test(text) ? WHITE_SPACE.lastIndex - 1 : text.length };
    }
    start = at + 1;
  }
  return undefined;
}

/** Where the first run of base64's characters starts that is as long as that, or -1. It skips in the same way. */
export function nextLongRun(text: string, from = 0): number {
  for (let start = from; start + SHORTEST_TOKEN <= text.length; ) {
    let at = start + SHORTEST_TOKEN - 1;
    while (at >= start && isBase64Character(text.charCodeAt(at))) at--;
    if (at < start) return start;
    start = at + 1;
  }
  return -1;
}
