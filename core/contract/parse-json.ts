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
/** An open object (with the keys seen so far) or array, and the member being read. */
type Frame = { keys?: Set<string>; step: Step };
type Rounded = { path: Step[]; literal: string };

/**
 * Parses JSON so that every reader must agree on its meaning: duplicate keys are refused, and numbers that a double
 * would round are kept exact. The native parser builds the value, and one pass over the text checks what it hides.
 */
export function parseJson(text: string): Json {
  try {
    const rounded = scan(text);
    return rounded.reduce(keepExact, JSON.parse(text));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // V8 quotes the text around the fault, and that text may be a secret.
    throw new InvalidInput(`malformed JSON: ${error.message.replace(/, (\.\.\.)?".*$/s, "")}`);
  }
}

function scan(text: string): Rounded[] {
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
      frame = found === "{" ? { keys: new Set(), step: "" } : { keys: undefined, step: 0 };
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
      if (wouldRound(literal)) rounded.push({ path: frames.map(({ step }) => step), literal });
    }
  }
  return rounded;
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

function keepExact(root: Json, { path, literal }: Rounded): Json {
  const last = path.at(-1);
  if (last === undefined) return new ExactNumber(literal);
  type Container = Record<Step, unknown>;
  const parent = path.slice(0, -1).reduce((value, step) => value[step] as Container, root as Container);
  parent[last] = new ExactNumber(literal);
  return root;
}
