import { useState } from "preact/hooks";
import { fact, recordSummary } from "#core/audit/describe.ts";
import { type Entry, recordTime } from "#core/audit/entry.ts";
import type { Stage } from "#core/audit/timeline.ts";
import { unique } from "#core/contract/group.ts";
import { usePolling } from "./api.ts";
import { clock, Facts, Listing, traceLink } from "./parts.tsx";

export function Traces() {
  const [selector, setSelector] = useState("");
  return (
    <>
      <label class="filter">
        Show
        <select onChange={({ currentTarget }) => setSelector(currentTarget.value)}>
          <option value="">every tier</option>
          {[1, 2, 3, 4].map((tier) => (
            <option key={tier} value={`tier=${tier}`}>
              only T{tier}
            </option>
          ))}
        </select>
      </label>
      <Records key={selector} selector={selector} />
    </>
  );
}

function Records({ selector }: { selector: string }) {
  const polled = usePolling<Entry[]>(`records?${new URLSearchParams({ fieldSelector: selector })}`);
  return (
    <Listing polled={polled} empty={selector ? "No recent record has this tier." : "Nothing has been recorded."}>
      {(entries) => (
        <ul class="lines">
          {entries.map(({ hash, namespace, workload, record }) => {
            const { traceId, tier, result, what } = recordSummary(record);
            return (
              <li key={hash}>
                <time>{clock(recordTime(record))}</time>
                <span class={`badge t${tier}`}>{tier ? `T${tier}` : "–"}</span>
                <span class="grow">
                  {traceId ? <a href={traceLink(namespace, traceId)}>{what}</a> : what}
                  <small>
                    {result}
                    {workload && `, ${namespace}/${workload}`}
                  </small>
                </span>
              </li>
            );
          })}
        </ul>
      )}
    </Listing>
  );
}

export function Timeline({ path }: { path: string }) {
  return (
    <Listing polled={usePolling<Stage[]>(`traces/${path}`, 5000)} empty="This trace has left the window.">
      {(stages) => (
        <article>
          <Facts
            facts={[
              ...fact("Agent", unique(stages.map(({ origin }) => origin))),
              ...fact("Tool", unique(stages.map(({ tool }) => tool))),
              ...fact("Policies", unique(stages.flatMap(({ policies }) => policies))),
              ...fact("Approval", unique(stages.map(({ approval }) => approval))),
              ...fact("Redacted", unique(stages.flatMap(({ redactions }) => redactions))),
            ]}
          />
          <ol class="timeline">
            {stages.map(({ stage, at, source, text }) => (
              <li key={`${stage}${at}${text}`}>
                <h3>
                  {stage}{" "}
                  <small>
                    {clock(at)}, {source === "observed" ? "observed" : "reported by the application"}
                  </small>
                </h3>
                <div class={stage === "arguments" ? "code" : undefined}>{text}</div>
              </li>
            ))}
          </ol>
        </article>
      )}
    </Listing>
  );
}
