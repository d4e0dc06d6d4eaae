import type { Opinion } from "#core/contract/opinion.ts";

/** A logistic regression over a passage's features. test/semantic/train.ts writes the one in weights.json. */
export interface Head {
  bias: number;
  weights: number[];
}

/** The log odds that the passage uses something sensitive. */
export const logOdds = ({ bias, weights }: Head, features: number[]): number =>
  features.reduce((sum, value, index) => sum + value * (weights[index] ?? 0), bias);

/** One passage that uses something is enough. */
export function opinionOn(passages: number[][], head: Head): Opinion {
  if (passages.length === 0) return "unsure";
  return passages.some((features) => logOdds(head, features) > 0) ? "use" : "mention";
}
