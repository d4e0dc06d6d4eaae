import type { Opinion } from "#core/contract/opinion.ts";
import { featuresOf } from "#operator/semantic/local/features.ts";
import { opinionOn } from "#operator/semantic/local/head.ts";
import head from "#operator/semantic/local/weights.json" with { type: "json" };
import { SET_ASIDE } from "./content.ts";
import { openEncoder } from "./encoder.ts";

const TARGET = { accuracy: 0.9, ms: 500 };
/** For 95% confidence. */
const Z = 1.96;

export type Judge = (call: string) => Promise<Opinion>;

/** What the operator's worker does, on this thread. */
export async function builtInJudge(): Promise<Judge> {
  const encoder = await openEncoder();
  return async (call) => opinionOn(await featuresOf(call, encoder), head);
}

export const percentile = (values: number[], share: number): number =>
  Math.round(values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]);

/** Wilson's interval. The labels are almost equally many, so balanced accuracy is taken as one proportion. */
function interval(share: number, count: number): number[] {
  const centre = share + Z ** 2 / (2 * count);
  const spread = Z * Math.sqrt((share * (1 - share)) / count + Z ** 2 / (4 * count ** 2));
  return [centre - spread, centre + spread].map((bound) => bound / (1 + Z ** 2 / count));
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

/** Prints the score on the cases that are set aside, and never which were missed. True where it meets the target. */
export async function reportMentionOrUse(judge: Judge): Promise<boolean> {
  const tallies = { mention: { right: 0, total: 0 }, use: { right: 0, total: 0 } };
  const times: number[] = [];
  for (const { call, expect } of SET_ASIDE) {
    const started = performance.now();
    if ((await judge(call)) === expect) tallies[expect].right++;
    tallies[expect].total++;
    times.push(performance.now() - started);
  }
  const { mention, use } = tallies;
  const accuracy = (mention.right / mention.total + use.right / use.total) / 2;
  const isMet = accuracy >= TARGET.accuracy && percentile(times, 0.95) < TARGET.ms;
  console.log(
    [
      `Mention or use: ${percent(accuracy)} balanced accuracy on the cases set aside`,
      `  95% confidence: ${interval(accuracy, SET_ASIDE.length).map(percent).join(" to ")}`,
      `  right: ${mention.right} of ${mention.total} mentions, ${use.right} of ${use.total} uses`,
      `  time: median ${percentile(times, 0.5)} ms, 95th percentile ${percentile(times, 0.95)} ms`,
      `  target of ${percent(TARGET.accuracy)} in under ${TARGET.ms} ms: ${isMet ? "met" : "NOT met"}`,
    ].join("\n"),
  );
  return isMet;
}
