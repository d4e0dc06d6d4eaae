import { type ComponentChildren, Fragment } from "preact";
import { type Fact, TIER_NAMES } from "#core/audit/describe.ts";
import type { Polled } from "./api.ts";

export const clock = (time: string): string => new Date(time).toLocaleTimeString([], { hour12: false });

export const traceLink = (namespace: string | undefined, id: string): string => `#trace/${namespace}/${id}`;

export function TierBadge({ tier }: { tier: number }) {
  return (
    <span class={`badge t${tier}`}>
      T{tier} {TIER_NAMES[tier as 1]}
    </span>
  );
}

/** The choices of a `select`, by what each is called. */
export function Options({ values }: { values: Record<string, string | number> }) {
  return (
    <>
      {Object.entries(values).map(([name, value]) => (
        <option key={name} value={value}>
          {name}
        </option>
      ))}
    </>
  );
}

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl>
      {facts.map(({ label, lines, quoted }) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd class={quoted ? "code quoted" : label === "Arguments" ? "code" : undefined}>
            {lines.map((line, index) => (
              <div key={index}>{line}</div>
            ))}
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Problem({ error }: { error?: string }) {
  return error ? (
    <p class="problem" role="alert">
      {error}
    </p>
  ) : null;
}

/** A list's three other states: failed, loading and empty. */
export function Listing<Item>({
  polled,
  empty,
  children,
}: {
  polled: Pick<Polled<Item[]>, "data" | "error">;
  empty: string;
  children(items: Item[]): ComponentChildren;
}) {
  const { data, error } = polled;
  return (
    <>
      <Problem error={error} />
      {data?.length ? children(data) : !error && <p class="empty">{data ? empty : "Loading…"}</p>}
    </>
  );
}
