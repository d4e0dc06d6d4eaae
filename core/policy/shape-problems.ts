import { ALPHABETS, anchorOf, isRun, parseShape, type Step, shortest } from "#core/knowledge/shape.ts";

const LENGTH = { min: 16, max: 16_000 };
const MAX_STEPS = 24;
const MAX_FIXED = 64;
/** What stands before the anchor is read again at each place where the anchor does. */
const MAX_LEAD = 128;
/** A stream holds back only these while it waits for the rest of a credential. */
const FIXED_TEXT = /^[\w.~+/=:@$#%&?!-]+$/;

const longest = (step: Step): number => (isRun(step) ? step.max : Math.max(...step.map(({ length }) => length)));
const total = (steps: Step[], length: (step: Step) => number): number =>
  steps.reduce((sum, step) => sum + length(step), 0);

/** Why a credential's shape could never match, or could not be found in linear time. */
export function shapeMistake(shape: string): string | undefined {
  const steps = parseShape(shape);
  const anchor = anchorOf(steps);
  const mistake = steps.map(stepMistake).find(Boolean);
  if (mistake) return mistake;
  if (steps.length > MAX_STEPS) return `a shape has at most ${MAX_STEPS} parts`;
  if (!steps.some(isRun)) return "expected a run such as {{alnum:32}}: a policy is no place for a credential itself";
  if (shortest(steps[anchor] ?? [""]) < 2) return "expected at least 2 fixed characters in a row, such as a prefix";
  if (total(steps, shortest) < LENGTH.min || total(steps, longest) > LENGTH.max)
    return `a credential has from ${LENGTH.min} to ${LENGTH.max} characters`;
  if (total(steps.slice(0, anchor), longest) > MAX_LEAD)
    return `at most ${MAX_LEAD} characters may come before the longest fixed text`;
  // Matching goes outward from the anchor.
  const isGreedy = steps.some((step, at) => swallows(step, steps[at < anchor ? at - 1 : at + 1], at < anchor));
  return isGreedy ? "a run of varying length would take up the part beside it: fix its length" : undefined;
}

function stepMistake(step: Step): string | undefined {
  if (isRun(step)) {
    if (!ALPHABETS.has(step.alphabet)) return `${step.alphabet} is none of ${[...ALPHABETS.keys()].join(", ")}`;
    return step.min < 1 || step.min > step.max ? "expected a length such as 32, or a range such as 32-40" : undefined;
  }
  if (step.every((text) => FIXED_TEXT.test(text) && text.length <= MAX_FIXED)) return undefined;
  return `expected plain text of up to ${MAX_FIXED} characters and runs, as in acme_{{alnum:32}}, and no regular expression`;
}

function swallows(step: Step, next: Step | undefined, backward: boolean): boolean {
  if (!next || !isRun(step) || step.min === step.max) return false;
  const edges = isRun(next)
    ? [...(ALPHABETS.get(next.alphabet) ?? "")]
    : next.map((text) => text.at(backward ? -1 : 0));
  return edges.some((edge = "") => ALPHABETS.get(step.alphabet)?.includes(edge));
}
