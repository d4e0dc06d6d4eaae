import { InvalidInput } from "./errors.ts";
import { ExactNumber, type Json, normalizeNumber } from "./json.ts";

export const MAX_JSON_DEPTH = 128;
/** A value of three bytes can take sixty once it is parsed. */
export const MAX_JSON_VALUES = 1_000_000;
const MAX_NUMBER_LENGTH = 1000;
/** A double holds any decimal of this many characters. */
const ALWAYS_EXACT_LENGTH = 15;
const REST_OF_NUMBER = /[\d.eE+-]*/y;

type Step = string | number;
type Container = Record<Step, unknown>;
/** A member of an object or array. The whole text's value is the only one with no frame. */
type Place = { frame?: Frame; step: Step };
/** An open object (with the keys seen so far) or array, where it stands, and the member being read. */
type Frame = { keys?: Set<string>; place: Place; step: Step; parsed?: Container };
type Rounded = Place & { literal: string };

/**
 * Parses JSON so that every reader must agree on its meaning: duplicate keys are refused, and numbers that a double
 * would round are kept exact. The native parser builds the value, and one pass over the text checks what it hides.
 * `allow` hears the number of values before they are built, and may throw.
 */
export function parseJson(text: string, allow?: (values: number) => void): Json {
  try {
    const { rounded, values } = scan(text);
    allow?.(values);
    const root = [JSON.parse(text)];
    for (const { frame, step, literal } of rounded) parsedContainer(frame, root)[step] = new ExactNumber(literal);
    return root[0];
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // V8 quotes the text around the fault, and that text may be a secret.
    throw new InvalidInput(`malformed JSON: ${error.message.replace(/, (\.\.\.)?".*$/s, "")}`);
  }
}

/** As `JSON.parse`, for text that `parseJson` has refused. Absent if it may hold too many values. */
export function parseLeniently(text: string): unknown {
  const mark = /[,[{]/g;
  for (let marks = 0; mark.test(text); marks++) if (marks === MAX_JSON_VALUES) return undefined;
  return JSON.parse(text);
}

function scan(text: string): { rounded: Rounded[]; values: number } {
  const frames: Frame[] = [];
  const rounded: Rounded[] = [];
  let frame: Frame | undefined;
  let expectsKey = false;
  let values = 0;
  for (let at = 0, end = 1; at < text.length; at = end++) {
    if (values > MAX_JSON_VALUES) throw new InvalidInput(`JSON has over ${MAX_JSON_VALUES} values`);
    const found = text.charAt(at);
    if (found === '"') {
      end = endOfString(text, at);
      if (expectsKey && frame?.keys) addKey(frames, frame.keys, text.slice(at + 1, end - 1));
      expectsKey = false;
    } else if (found === ",") {
      if (typeof frame?.step === "number") frame.step++;
      values++;
      expectsKey = true;
    } else if (found === "{" || found === "[") {
      if (frames.length === MAX_JSON_DEPTH) throw new InvalidInput(`JSON is nested over ${MAX_JSON_DEPTH} deep`);
      const place = { frame, step: frame?.step ?? 0 };
      frame = found === "{" ? { keys: new Set(), place, step: "" } : { keys: undefined, place, step: 0 };
      frames.push(frame);
      values++;
      expectsKey = true;
    } else if (found === "}" || found === "]") {
      frames.pop();
      frame = frames.at(-1);
    } else if (found === "-" || (found >= "0" && found <= "9")) {
      REST_OF_NUMBER.lastIndex = end;
      REST_OF_NUMBER.test(text);
      end = REST_OF_NUMBER.lastIndex;
      const literal = text.slice(at, end);
      if (wouldRound(literal)) rounded.push({ frame, step: frame?.step ?? 0, literal });
    }
  }
  return { rounded, values };
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text[before] === "\\") before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return text.length;
}

function addKey(frames: Frame[], keys: Set<string>, spelled: string): void {
  const key: string = spelled.includes("\\") ? JSON.parse(`"${spelled}"`) : spelled;
  (frames.at(-1) as Frame).step = key;
  if (keys.has(key)) throw new InvalidInput(`duplicate JSON key at ${frames.map(({ step }) => step).join(".")}`);
  keys.add(key);
}

function wouldRound(literal: string): boolean {
  if (literal.length <= ALWAYS_EXACT_LENGTH && !/e/i.test(literal)) return false;
  if (literal.length > MAX_NUMBER_LENGTH) throw new InvalidInput(`a JSON number has over ${MAX_NUMBER_LENGTH} digits`);
  const nearest = Number(literal);
  if (Number.isNaN(nearest)) return false; // Not a number at all, which the native parser will report.
  return !Number.isFinite(nearest) || normalizeNumber(literal) !== normalizeNumber(String(nearest));
}

function parsedContainer(frame: Frame | undefined, root: object): Container {
  if (!frame) return root as Container;
  frame.parsed ??= parsedContainer(frame.place.frame, root)[frame.place.step] as Container;
  return frame.parsed;
}
