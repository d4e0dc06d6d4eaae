import { groupBy } from "#core/contract/group.ts";
import type { Tool } from "#core/contract/proposal.ts";
import { chanceOfReading, features, type Weights } from "#core/effect/tool/evidence.ts";

export interface Example {
  tool: Tool;
  reads: boolean;
}

const STEPS = 120;
const RATE = 0.5;
const DECAY = 0.3;
/** A word that one server alone uses says more about that server than about tools. */
const MIN_SERVERS = 2;
const MIN_WEIGHT = 0.05;

/** Logistic regression by AdaGrad. A server counts by the root of its size, so that the largest does not decide. */
export function train(examples: Example[]): Weights {
  const rows = [...groupBy(examples, ({ tool }) => tool.server).values()].flatMap((server) =>
    server.map(({ tool, reads }) => ({
      server: tool.server,
      evidence: features(tool),
      target: Number(reads),
      share: Math.min(1, 10 / Math.sqrt(server.length)),
    })),
  );
  const uses = groupBy(
    rows.flatMap((row, index) => row.evidence.map((feature) => ({ feature, index, server: row.server }))),
    ({ feature }) => feature,
  );
  const shared = [...uses].filter(([, all]) => new Set(all.map(({ server }) => server)).size >= MIN_SERVERS);
  const weights = new Map<string, number>();
  const squares = new Map<string, number>();
  for (let step = 0; step < STEPS; step++) {
    const errors = rows.map(({ evidence, target, share }) => share * (chanceOfReading(evidence, weights) - target));
    for (const [feature, all] of shared) {
      const weight = weights.get(feature) ?? 0;
      const gradient = all.reduce((sum, { index }) => sum + (errors[index] ?? 0), DECAY * weight);
      const square = (squares.get(feature) ?? 1) + gradient ** 2;
      squares.set(feature, square);
      weights.set(feature, weight - (RATE * gradient) / Math.sqrt(square));
    }
  }
  const telling = [...weights].filter(([, weight]) => Math.abs(weight) >= MIN_WEIGHT);
  return new Map(telling.map(([feature, weight]) => [feature, Number(weight.toFixed(2))]));
}
