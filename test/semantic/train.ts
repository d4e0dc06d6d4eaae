/** Trains the built-in model's head: `npx tsx test/semantic/train.ts`. Nothing is random, so each run writes the same file. */
import { writeFile } from "node:fs/promises";
import { featuresOf } from "#operator/semantic/local/features.ts";
import { type Head, logOdds, opinionOn } from "#operator/semantic/local/head.ts";
import { type ContentCase, SOURCE_CODE, TUNING } from "./content.ts";
import { openEncoder } from "./encoder.ts";

const WEIGHTS = new URL("../../operator/semantic/local/weights.json", import.meta.url);
const PENALTY = 3;
const [STEPS, RATE, MOMENTUM] = [400, 0.2, 0.9];
const FOLDS = 10;

type Example = ContentCase & { passages: number[][] };

/** Logistic regression with an L2 penalty, by gradient descent. A call is scored by its worst passage, as in use. */
function train(examples: Example[]): Head {
  const size = examples[0]?.passages[0]?.length ?? 0;
  // The bias is the last parameter.
  const parameters = new Float64Array(size + 1);
  const velocity = new Float64Array(size + 1);
  const head = (): Head => ({ bias: parameters[size], weights: [...parameters.subarray(0, size)] });

  for (let step = 0; step < STEPS; step++) {
    const current = head();
    const gradient = parameters.map((value, at) => (at < size ? PENALTY * value : 0));
    for (const { passages, expect } of examples) {
      const odds = passages.map((features) => logOdds(current, features));
      const highest = Math.max(...odds);
      const worst = passages[odds.indexOf(highest)];
      const error = 1 / (1 + Math.exp(-highest)) - Number(expect === "use");
      for (let at = 0; at < size; at++) gradient[at] += error * worst[at];
      gradient[size] += error;
    }
    for (let at = 0; at <= size; at++) {
      velocity[at] = MOMENTUM * velocity[at] - (RATE * gradient[at]) / examples.length;
      parameters[at] += velocity[at];
    }
  }
  return head();
}

/** The figure to tune by. The cases that are set aside are not for that. */
function crossValidate(examples: Example[]): number {
  let right = 0;
  for (let fold = 0; fold < FOLDS; fold++) {
    const isLeftOut = ({ pair }: Example): boolean => pair % FOLDS === fold;
    const head = train(examples.filter((one) => !isLeftOut(one)));
    right += examples.filter((one) => isLeftOut(one) && opinionOn(one.passages, head) === one.expect).length;
  }
  return right;
}

const encoder = await openEncoder();
const examples: Example[] = [];
for (const one of [...TUNING, ...SOURCE_CODE]) {
  const passages = await featuresOf(one.call, encoder);
  if (passages.length === 0) throw new Error(`pair ${one.pair} has no cue, so no sidecar would ask about it`);
  examples.push({ ...one, passages });
}
const rounded = (_key: string, value: unknown) => (typeof value === "number" ? Number(value.toFixed(4)) : value);
await writeFile(WEIGHTS, `${JSON.stringify(train(examples), rounded)}\n`);
console.log(`Cross-validation answers ${crossValidate(examples)} of ${examples.length} tuning cases rightly.`);
