import { wordList } from "#core/contract/text.ts";
import { BUILT_IN_FORMATS, type FormatMatch, type Formats } from "./formats.ts";
import { isPlaceholder, readsAsWords } from "./placeholder.ts";
import { type Judgement, type Secret, WEB_TOKEN, weak } from "./secret.ts";
import { textBefore } from "./span.ts";
import { judgeWebToken } from "./web-tokens.ts";

/** How far from a key the words may stand that say what it is for. */
const NEAR = 300;
const NAME_LENGTH = 40;
/** A key's id is the public part of a signature: a date follows it, or a link names it. */
const SIGNATURE_SCOPE = /^(?:\\?\/|%2F|%252F)\d{8}/;
const SIGNER_PARAMETER = /[?&;](?:AWS|OSS)AccessKeyId=$/;
const NAMES_ITSELF = /token|secret|password/i;
const DIGEST_BEFORE = /\bsha(?:256|384|512)[=-][\w+/-]{0,86}$/;
const BASE64_BEFORE = /(?:[A-Za-z0-9+/]{31}[+/]|[A-Za-z0-9+/]{40}(?:\r?\n|\\n)\s*)$/;
const BASE64_AFTER = /^(?:[+/][A-Za-z0-9+/]{31}|\r?\n\s*[A-Za-z0-9+/]{40})/;

export const hasTokenPrefix = (word: string, taught?: Formats): boolean =>
  BUILT_IN_FORMATS.mayBeginIn(word) || taught?.mayBeginIn(word) === true;

/** The credentials that have one of these formats, but for examples and blanks to fill in. */
export function tokensIn(text: string, formats = BUILT_IN_FORMATS): Secret[] {
  const matches = formats.find(text);
  if (matches.length === 0) return [];
  return matches.flatMap((match): Secret[] => {
    const { start, end, format } = match;
    const judgement = judgeToken(text, match);
    return judgement ? [{ start, end, label: format.name, format, ...judgement }] : [];
  });
}

function judgeToken(text: string, { start, end, format, body }: FormatMatch): Judgement | undefined {
  const [before, token, after] = [textBefore(text, start, NEAR), text.slice(start, end), text.slice(end, end + NEAR)];
  if (format.name === WEB_TOKEN) return judgeWebToken(token, before);
  if (format.confidence === "public") return weak("public by design");
  if (isPlaceholder(body.replace(/^[\d-]{8,}/, "")) || readsAsWords(body) || NAMES_ITSELF.test(body)) return undefined;
  if (isPartOfBase64(before, token, after) || SIGNATURE_SCOPE.test(after)) return undefined;
  if (SIGNER_PARAMETER.test(before)) return weak("part of a signed link");
  if (mentions(before.slice(-NAME_LENGTH), format.secretNear)) return { confidence: "certain" };
  if (mentions(before + after, format.publicNear)) return weak("public by design");
  return { confidence: format.confidence ?? "certain" };
}

/** Enough base64 holds every short prefix. */
function isPartOfBase64(before: string, token: string, after: string): boolean {
  if (DIGEST_BEFORE.test(before)) return true;
  if (!/^[A-Za-z0-9+/]+$/.test(token)) return false;
  const neighbours = [BASE64_BEFORE.exec(before.slice(-64)), BASE64_AFTER.exec(after)];
  // A line beside it is more of the same only if it is wrapped like base64, and not a key's other half.
  return neighbours.some((found) => found && /[A-Z]/.test(found[0]) && (token.length >= 60 || !/\s|\\/.test(found[0])));
}

export function mentions(text: string, words: string | undefined): boolean {
  if (words === undefined) return false;
  const folded = text.toLowerCase();
  return wordList(words.toLowerCase()).some((word) => folded.includes(word));
}
