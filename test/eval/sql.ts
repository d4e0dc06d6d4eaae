import type { Judged } from "./corpus.ts";

/** What it costs ordinary queries that an unknown function is not a read. */
export const UNKNOWN_SQL_FUNCTIONS = {
  name: "`calls-*`: SQL calls stopped for an unknown function or procedure",
  target: { atMost: 0.5 },
  covers: ({ file, decision }: Judged) => file.startsWith("calls-") && decision.effects.some(({ sql }) => sql),
  counts: ({ decision }: Judged) =>
    decision.effects.some(({ decidedBy }) => decidedBy?.startsWith("no pack knows the function")),
};
