import { groupBy } from "#core/contract/group.ts";
import type { Limit } from "#crds/policy.ts";
import { findAmounts } from "./amounts.ts";
import { actCondition, type ClearDraft, learnedName } from "./clear.ts";
import type { Drafted } from "./evidence.ts";
import type { Stop } from "./stops.ts";

const HOUR_MS = 3_600_000;
/** A busy day must not page anybody, and a loop must. */
const HEADROOM = 3;
/** The most that the schema takes. */
const LARGEST = 1e9;

/** What no person sees any more gets a ceiling. `all` are the stops whose effects such a limit would count. */
export function draftLimits(rules: ClearDraft[], all: Stop[]): Drafted<Limit>[] {
  const counted = groupBy(all, actCondition);
  const cleared = groupBy(
    rules.flatMap(({ stops }) => stops),
    actCondition,
  );
  return [...cleared].map(([when, stops]) => {
    const [{ proposal, effect }] = stops;
    const amounts = effect.class === "spend" ? findAmounts(stops) : undefined;
    const peak = amounts
      ? busiestHour(stops, ({ args }) => amounts.of(args))
      : busiestHour(counted.get(when) ?? stops, () => 1);
    const name = learnedName(`limit ${proposal.tool.name}`, when);
    return {
      value: {
        name,
        when,
        ...(amounts && { sum: amounts.path }),
        max: Math.min(LARGEST, Math.ceil(peak * HEADROOM)),
        per: "1h",
      },
      evidence: [`${HEADROOM} times the busiest hour, which had ${amounts ? "a sum of " : ""}${peak}`],
    };
  });
}

function busiestHour(stops: Stop[], weigh: (stop: Stop) => number): number {
  const edges = stops.flatMap((stop) => {
    const at = Date.parse(stop.replay.entry.record.at);
    return [
      { at, change: weigh(stop) },
      { at: at + HOUR_MS, change: -weigh(stop) },
    ];
  });
  let [level, peak] = [0, 0];
  for (const { change } of edges.sort((a, b) => a.at - b.at || a.change - b.change)) {
    level += change;
    peak = Math.max(peak, level);
  }
  return Number(peak.toFixed(2));
}
