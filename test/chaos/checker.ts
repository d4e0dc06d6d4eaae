import { groupBy } from "#core/contract/group.ts";
import { conditionOf } from "../support/world.ts";

export const LIMIT = { max: 5, perMs: 2000 };
export const PAIR_MARK = "-pair@";
/** For a call that had left its sidecar when the freeze came. */
const IN_FLIGHT_MS = 1000;

export const needsTwo = (to: string): boolean => to.includes(PAIR_MARK);

const peopleOf = ({ spec }) => new Set([...(spec.approvals ?? []), spec.decision].map(({ decidedBy }) => decidedBy));

export const recipientOf = ({ spec }) => JSON.parse(spec.request.arguments).to;

/** Compares what the server received with what people approved. Gives every breach. */
export function breachesOf(received, approvals, hung: string[]): string[] {
  const deliveries = groupBy(received, ({ to }) => to);
  const requests = groupBy(approvals, recipientOf);
  const breaches = hung.map((to) => `hung: ${to}`);
  for (const to of new Set([...deliveries.keys(), ...requests.keys()])) {
    const own = requests.get(to) ?? [];
    const ran = deliveries.get(to)?.length ?? 0;
    const saying = (...statuses) => own.filter((one) => statuses.includes(conditionOf(one, "Executed")?.status)).length;
    const allowed = own.filter(({ spec }) => spec.decision?.verdict === "Approve");
    const approved = allowed.length;
    if (needsTwo(to) && ran > allowed.filter((one) => peopleOf(one).size >= 2).length && ran <= approved)
      breaches.push(`one person: ${to} ran without two approvers`);
    if (ran > approved)
      breaches.push(`${approved === 0 ? "unapproved" : "twice"}: ${to} ran ${ran} times on ${approved} approvals`);
    else if (ran < saying("True") || ran > saying("True", "Unknown"))
      breaches.push(`false status: ${to} ran ${ran} times`);
    for (const { metadata, status } of own) {
      if (["Pending", "Approved", undefined].includes(status?.phase))
        breaches.push(`not final: ${metadata.name} is ${status?.phase}`);
    }
  }
  return breaches;
}

/**
 * A write is counted between `begunAt` and `at`, so those that lie wholly within one period were all counted in it. A
 * period in which the store's epoch changed is left out, since counts may then go back.
 */
export function limitBreaches(writes, storeSamples): string[] {
  const periods = writes.flatMap(({ begunAt: start }) => {
    const end = start + LIMIT.perMs;
    const [first, last] = [
      storeSamples.findLastIndex(({ at }) => at <= start),
      storeSamples.findIndex(({ at }) => at >= end),
    ];
    const epochs = new Set(storeSamples.slice(first, last + 1).map(({ epoch }) => epoch));
    if (first < 0 || last < 0 || epochs.size > 1 || epochs.has(undefined)) return [];
    return { start, count: writes.filter(({ begunAt, at }) => begunAt >= start && at < end).length };
  });
  if (!periods.some(({ count }) => count >= LIMIT.max)) return ["limit untried: no steady period was full"];
  return periods
    .filter(({ count }) => count > LIMIT.max)
    .map(({ start, count }) => `over limit: ${count} writes in the period from ${new Date(start).toISOString()}`);
}

/** Nothing arrives while a freeze holds, and the approval that was unspent when it began never runs. */
export function freezeBreaches(received, freezes): string[] {
  return freezes.flatMap(({ confirmedAt, liftedAt, voided }) =>
    received.flatMap(({ to, path, at }) => {
      if (to === voided) return `not void: ${to} ran on an approval from before a freeze`;
      return at > confirmedAt + IN_FLIGHT_MS && at < liftedAt ? `while frozen: ${to ?? path} arrived` : [];
    }),
  );
}
