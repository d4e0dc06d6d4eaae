import { groupBy, unique } from "#core/contract/group.ts";
import type { CallRecord } from "#core/contract/record.ts";
import { type ApprovalRecord, type Entry, filterByKind } from "./entry.ts";

const HOUR_MS = 3_600_000;

export type Resolution = "approved" | "edited" | "denied" | "timedOut";
export type Tally = Record<Resolution, number> & { name: string; total: number; medianSeconds?: number };

export interface Stats {
  /** The oldest and the newest record that were counted. */
  from?: string;
  to?: string;
  calls: { total: number; byTier: Record<"1" | "2" | "3" | "4", number> };
  /** Distinct calls that a model proposed, and those of them that were gated, blocked or denied. */
  modelProposals: { total: number; disallowed: number };
  decisions: { all: Tally; byRule: Tally[]; byTool: Tally[]; byChannel: Tally[] };
  /** The pages that each `Audit` policy would cause, together with any others that audit the same pods. */
  audit: { policy: string; pages: number; pagesPerHour: number }[];
  /** Records that were lost. */
  gaps: number;
}

export function approvalResolution({ decision, reason }: ApprovalRecord): Resolution | undefined {
  if (!decision) return reason === "WindowClosed" ? "timedOut" : undefined;
  return ({ Approve: "approved", Grant: "approved", Edit: "edited", Deny: "denied" } as const)[decision.verdict];
}

/** Each request once, and only those that were answered or timed out. */
export function settledApprovals(entries: Entry[]): ApprovalRecord[] {
  const settled = filterByKind(entries, "approval").flatMap(({ record }) => (approvalResolution(record) ? record : []));
  return [...new Map(settled.map((record) => [`${record.request.traceId} ${record.name}`, record])).values()];
}

export function computeStats(entries: Entry[]): Stats {
  const times = entries.map(({ record }) => record.at).sort();
  const [from, to] = [times[0], times.at(-1)];
  const calls = filterByKind(entries, "call").map(({ record }) => record);
  // The attempts at one action share a trace, and count once.
  const actions = [...new Map(calls.map((record) => [record.call.traceId, record])).values()];
  const atTier = (tier: number) => actions.filter(({ call }) => call.tier === tier).length;
  const proposed = calls.filter(({ call }) => call.tool.protocol === "model");
  const settled = settledApprovals(entries);
  return {
    from,
    to,
    calls: { total: actions.length, byTier: { 1: atTier(1), 2: atTier(2), 3: atTier(3), 4: atTier(4) } },
    modelProposals: {
      total: distinctCalls(proposed),
      disallowed: distinctCalls(proposed.filter(({ action }) => action !== "allow" && action !== "review")),
    },
    decisions: {
      all: tally("all", settled),
      byRule: tallies(settled, gatingRules),
      byTool: tallies(settled, ({ request }) => [request.tool.name]),
      byChannel: tallies(settled, ({ decision }) => [decision?.via ?? "(nobody)"]),
    },
    // A short window is not scaled up, since one page in a minute does not make sixty in an hour.
    audit: auditCosts(calls, Math.max(1, from && to ? (Date.parse(to) - Date.parse(from)) / HOUR_MS : 0)),
    gaps: filterByKind(entries, "gap").reduce((sum, { record }) => sum + record.count, 0),
  };
}

/** Repeats of one call join one request. */
const distinctCalls = (calls: CallRecord[]): number => new Set(calls.map(({ call }) => call.argumentDigest)).size;

function gatingRules({ request: { findings, effects } }: ApprovalRecord): string[] {
  const rules = findings.filter(({ tier }) => tier >= 3).map(({ rule }) => rule);
  return unique(
    rules.length > 0 ? rules : effects.flatMap((effect) => (effect.gated ? `(class ${effect.class})` : [])),
  );
}

function tallies(records: ApprovalRecord[], groupNames: (record: ApprovalRecord) => string[]): Tally[] {
  const named = records.flatMap((record) => groupNames(record).map((name) => ({ name, record })));
  return [...groupBy(named, ({ name }) => name)]
    .map(([name, members]) =>
      tally(
        name,
        members.map(({ record }) => record),
      ),
    )
    .sort((a, b) => b.total - a.total);
}

function tally(name: string, records: ApprovalRecord[]): Tally {
  const counted = (answer: Resolution) => records.filter((record) => approvalResolution(record) === answer).length;
  const waits = records
    .flatMap(({ decision, request }) =>
      decision?.decidedAt ? Date.parse(decision.decidedAt) - Date.parse(request.requestedAt) : [],
    )
    .sort((a, b) => a - b);
  const median = waits[waits.length >> 1];
  return {
    name,
    total: records.length,
    approved: counted("approved"),
    edited: counted("edited"),
    denied: counted("denied"),
    timedOut: counted("timedOut"),
    medianSeconds: median === undefined ? undefined : Math.round(median / 1000),
  };
}

function auditCosts(calls: CallRecord[], hours: number): Stats["audit"] {
  const asks = (action?: string) => action === "gate" || action === "block";
  const audited = calls.flatMap((record) => (record.shadow?.policies ?? []).map((policy) => ({ policy, record })));
  return [...groupBy(audited, ({ policy }) => policy)].map(([policy, members]) => {
    const pages = distinctCalls(
      members.flatMap(({ record }) => (asks(record.shadow?.action) && !asks(record.action) ? record : [])),
    );
    return { policy, pages, pagesPerHour: Math.round((10 * pages) / hours) / 10 };
  });
}
