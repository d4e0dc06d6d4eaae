import { fact, TIER_NAMES } from "#core/audit/describe.ts";
import type { Tally } from "#core/audit/stats.ts";
import { count, visible } from "#core/contract/text.ts";
import type { StatsObject } from "#kube/audit.ts";
import { usePolling } from "./api.ts";
import { Facts, Listing } from "./parts.tsx";

const ANSWERS = [
  ["approved", "approved", "t1"],
  ["edited", "edited", "t2"],
  ["denied", "denied", "t4"],
  ["timedOut", "timed out", "t3"],
] as const;

interface Part {
  value: number;
  tone: string;
}

/** The caption says in words all that the bar says in colour. */
function Bar({ name, caption, parts, scale }: { name: string; caption: string; parts: Part[]; scale: number }) {
  return (
    <div class="chart">
      <span>
        {visible(name)} <small>{caption}</small>
      </span>
      <div class="bar" aria-hidden="true">
        {parts.map(({ value, tone }) => (
          <span key={tone} class={tone} style={{ width: `${(100 * value) / (scale || 1)}%` }} />
        ))}
      </div>
    </div>
  );
}

function Tallies({ title, tallies }: { title: string; tallies: Tally[] }) {
  const scale = Math.max(...tallies.map(({ total }) => total));
  return (
    <>
      {tallies.length > 0 && <h3>{title}</h3>}
      {tallies.map((tally) => {
        const words = ANSWERS.flatMap(([answer, word]) => (tally[answer] > 0 ? `${tally[answer]} ${word}` : []));
        const caption = [
          ...words,
          ...(tally.medianSeconds === undefined ? [] : [`median ${tally.medianSeconds} s`]),
        ].join(", ");
        return (
          <Bar
            key={tally.name}
            name={tally.name}
            caption={caption}
            scale={scale}
            parts={ANSWERS.map(([answer, , tone]) => ({ value: tally[answer], tone }))}
          />
        );
      })}
    </>
  );
}

export function Figures() {
  return (
    <Listing polled={usePolling<StatsObject[]>("statistics", 10_000)} empty="Nothing has been recorded.">
      {(all) =>
        all.map(({ metadata, stats: { from, calls, decisions, modelProposals, audit, gaps }, unreviewedDropped }) => (
          <article key={metadata.name}>
            <h2>{metadata.namespace}</h2>
            <small>
              {count(calls.total, "call")}
              {from && ` since ${new Date(from).toLocaleString()}`}
            </small>
            <h3>Calls by tier</h3>
            {([1, 2, 3, 4] as const).map((tier) => (
              <Bar
                key={tier}
                name={`T${tier} ${TIER_NAMES[tier]}`}
                caption={String(calls.byTier[tier])}
                scale={calls.total}
                parts={[{ value: calls.byTier[tier], tone: `t${tier}` }]}
              />
            ))}
            <Tallies title="Decisions by rule" tallies={decisions.byRule} />
            <Tallies title="Decisions by tool" tallies={decisions.byTool} />
            <Tallies title="Decisions by channel" tallies={decisions.byChannel} />
            <Facts
              facts={[
                ...fact("Models", [
                  modelProposals.total > 0 &&
                    `${modelProposals.disallowed} of ${count(modelProposals.total, "proposal")} were not allowed to run`,
                ]),
                ...fact(
                  "Audit",
                  audit.map(({ policy, pagesPerHour }) => `${policy} would page ${pagesPerHour} times an hour`),
                ),
                ...fact("Lost", [
                  gaps > 0 && count(gaps, "record"),
                  unreviewedDropped > 0 && count(unreviewedDropped, "unreviewed item"),
                ]),
              ]}
            />
          </article>
        ))
      }
    </Listing>
  );
}
