import { fact, TIER_NAMES } from "#core/audit/describe.ts";
import type { Tally } from "#core/audit/stats.ts";
import { count } from "#core/contract/text.ts";
import { type StatsObject, statistics } from "#kube/audit.ts";
import { explainAudit } from "../audit.ts";
import { asList, factsText, printData, span, tableText } from "../output.ts";
import { type Session, timeFrom } from "../session.ts";

const share = (part: number, whole: number): string => (whole === 0 ? "-" : `${Math.round((100 * part) / whole)}%`);

export async function stats({ kube, scope, output }: Session, { since }: { since?: string }): Promise<void> {
  const { items } = await kube
    .list(statistics(scope), { since: since && timeFrom("--since", since, -1) })
    .catch(explainAudit);
  if (output) return printData(output, asList(items));
  console.log(
    items
      .filter(({ stats }) => stats.from)
      .map(statsText)
      .join("\n\n") || "Nothing has been recorded.",
  );
}

function statsText({
  metadata,
  stats: { from, to, calls, modelProposals, decisions, audit, gaps },
  unreviewedDropped,
  limits = [],
}: StatsObject): string {
  const tiers = ([1, 2, 3, 4] as const).map(
    (tier) =>
      `T${tier} ${TIER_NAMES[tier].padEnd(6)} ${calls.byTier[tier]} (${share(calls.byTier[tier], calls.total)})`,
  );
  const { total, disallowed } = modelProposals;
  const facts = [
    ...fact("Calls", tiers),
    ...fact("Models", [
      total > 0 && `${disallowed} of ${count(total, "proposal")} were not allowed to run (${share(disallowed, total)})`,
    ]),
    ...fact(
      "Audit",
      audit.map(
        ({ policy, pages, pagesPerHour }) =>
          `${policy} would have caused ${count(pages, "page")}, ${pagesPerHour} an hour`,
      ),
    ),
    ...fact(
      "Limits",
      limits.map(
        ({ policy, name, workload = "the namespace", used, max, per }) =>
          `${name} of ${policy}: ${workload} has used ${used} of ${max} in ${per} (${share(used, max)})`,
      ),
    ),
    ...fact("Lost", [
      gaps > 0 && count(gaps, "record"),
      unreviewedDropped > 0 && `${count(unreviewedDropped, "review item")} left the window unreviewed`,
    ]),
  ];
  const rows = (kind: string, tallies: Tally[]) =>
    tallies.map(({ name, total, approved, edited, denied, timedOut, medianSeconds }) => [
      `  ${kind}${name}`,
      total,
      ...[approved, edited, denied, timedOut].map((part) => share(part, total)),
      medianSeconds === undefined ? "-" : span(medianSeconds * 1000),
    ]);
  const table = tableText([
    ["  DECISIONS", "REQUESTS", "APPROVED", "EDITED", "DENIED", "TIMED OUT", "MEDIAN TIME"],
    ...rows("", [decisions.all]),
    ...rows("rule ", decisions.byRule),
    ...rows("tool ", decisions.byTool),
    ...rows("via ", decisions.byChannel),
  ]);
  return `${metadata.namespace}, from ${from} to ${to}\n${factsText(facts)}${decisions.all.total > 0 ? `\n\n${table}` : ""}`;
}
