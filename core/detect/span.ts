/** A stretch of a text, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/** In order, with spans that overlap joined into the earliest of them. */
export function joinOverlaps<Found extends Span>(spans: Found[]): Found[] {
  const joined: Found[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push({ ...span });
  }
  return joined;
}

export function replaceSpans<Found extends Span>(text: string, spans: Found[], by: (span: Found) => string): string {
  if (spans.length === 0) return text;
  let replaced = "";
  let position = 0;
  for (const span of spans.length === 1 ? spans : joinOverlaps(spans)) {
    replaced += text.slice(position, span.start) + by(span);
    position = span.end;
  }
  return replaced + text.slice(position);
}

/** Every match of a global pattern that cannot match the empty text. `matchAll` would copy the pattern each time. */
export function allMatches(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

export const toSpan = (match: RegExpExecArray): Span => ({ start: match.index, end: match.index + match[0].length });

export const textBefore = (text: string, position: number, length: number): string =>
  text.slice(Math.max(0, position - length), position);

/** One pattern from several, so that each can stand on its own line. */
export const joinPatterns = (patterns: RegExp[], flags: string): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** Needs the flag `d`. */
export function groupSpan(match: RegExpExecArray, group: number): Span {
  const [start, end] = match.indices?.[group] ?? [match.index, match.index + match[0].length];
  return { start, end };
}
