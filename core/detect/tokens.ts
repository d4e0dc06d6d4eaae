import { isPlaceholder } from "./placeholder.ts";
import { TOKEN_FORMATS, type TokenFormat } from "./providers.ts";
import { type Span, textBefore } from "./span.ts";
import { nextLongWord } from "./words.ts";

export interface Secret extends Span {
  /** What kind it is, for a person. Never the value. */
  label: string;
  /**
   * A `certain` secret is told by its shape, and stops a call. A `likely` one is a random value with a secret's name.
   * A `possible` one is only ever redacted, where a mistake costs nothing.
   */
  confidence: "certain" | "likely" | "possible";
  format?: TokenFormat;
}

const BY_PREFIX = new Map(
  TOKEN_FORMATS.flatMap((format) => {
    const body = new RegExp(format.body.source, "y");
    return format.prefixes.map((prefix) => [prefix, { format, body }] as const);
  }),
);

const PREFIXES = [...BY_PREFIX.keys()].sort((a, b) => b.length - a.length);
const PREFIX = new RegExp(PREFIXES.map((prefix) => prefix.replaceAll(".", "\\.")).join("|"), "g");

export const hasTokenPrefix = (text: string): boolean => text.search(PREFIX) !== -1;

/** The tokens of known providers. */
export function tokensIn(text: string): Secret[] {
  const found: Secret[] = [];
  for (let word = nextLongWord(text); word; word = nextLongWord(text, word.end)) {
    collectTokens(text.slice(word.start, word.end), word.start, found);
  }
  return found;
}

/** One pass finds the prefixes, and a format is tried only where its own stands. */
function collectTokens(text: string, offset: number, found: Secret[]): void {
  PREFIX.lastIndex = 0;
  for (let match = PREFIX.exec(text); match; match = PREFIX.exec(text)) {
    const [prefix] = match;
    const known = BY_PREFIX.get(prefix);
    if (!known || isInsideWord(text, match.index, prefix)) continue;
    known.body.lastIndex = PREFIX.lastIndex;
    const body = known.body.exec(text)?.[0];
    if (body === undefined) continue;
    PREFIX.lastIndex += body.length;
    if (isExample(prefix, body)) continue;
    // A signed link carries a token that is good for that link alone.
    const signsLink = prefix === "eyJ" && /[?&;][\w-]{1,32}=$/.test(textBefore(text, match.index, 34));
    const { format } = known;
    const confidence = signsLink ? "possible" : "certain";
    found.push({
      start: offset + match.index,
      end: offset + PREFIX.lastIndex,
      label: format.label,
      confidence,
      format,
    });
  }
}

/** `sk-` also ends `task-`. A longer prefix with a separator means the same wherever it stands. */
function isInsideWord(text: string, start: number, prefix: string): boolean {
  const distinctive = prefix.length > 3 && /[_.-]/.test(prefix);
  return !distinctive && (prefix === "eyJ" ? /[\w-]/ : /[A-Za-z0-9]/).test(text.charAt(start - 1));
}

function isExample(prefix: string, body: string): boolean {
  // Nearly every manual shows the same web token, whose subject is 1234567890.
  if (prefix === "eyJ") return /"sub": ?"1234567890"/.test(Buffer.from(body.split(".")[1] ?? "", "base64").toString());
  // Slack's tokens begin with account numbers, which may count upward and say nothing of the secret part.
  return isPlaceholder(body.replace(/^(?:\d+-)+/, "")) || /^[a-z_-]+$/.test(body);
}
