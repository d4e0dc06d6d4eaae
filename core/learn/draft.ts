import { type Entry, eachOfKind } from "#core/audit/entry.ts";
import { groupBy } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import type { PolicySpec } from "#crds/policy.ts";
import { draftClearRules } from "./clear.ts";
import { draftEndpoints, draftUnread } from "./destinations.ts";
import { BAR, type Drafted } from "./evidence.ts";
import { draftLimits } from "./limits.ts";
import { draftPacks } from "./packs.ts";
import { countPages, isPage, type Replay, replayCall } from "./replay.ts";
import { Usage } from "./role.ts";
import { needsRule, refusedKinds, stopsOf, whyNeverLearned } from "./stops.ts";

const BY_POLICY = "a policy of yours stops it";
const TOO_RARE = "too few calls were alike in target and arguments";

type ListName = "endpoints" | "passthrough" | "packs" | "clear" | "limits";
type Lists = { [Name in ListName]: Drafted<NonNullable<PolicySpec[Name]>[number]>[] };

export interface Draft {
  lists: Lists;
  role?: Drafted<NonNullable<PolicySpec["role"]>>;
  pages: { before: number; after: number };
  /** What will still be stopped, the most frequent first. */
  left: string[];
}

/**
 * Drafts what would let the routine part of this traffic run. Each step reads the calls as the earlier ones leave them.
 * It goes through the entries several times, and keeps only the calls that policy may stop.
 */
export function draftPolicy(entries: Iterable<Entry>): Draft {
  const refused = refusedKinds(entries);
  const learnable = (replays: Replay[]) =>
    replays.filter((replay) => needsRule(replay) && !whyNeverLearned(replay, refused)).flatMap(stopsOf);

  const plain = replayTraffic(entries, {});
  const unread = draftUnread(entries);
  const endpoints = [...draftEndpoints(eachOfKind(entries, "call")), ...unread.databases].slice(0, BAR.entries);
  const declared = endpoints.length > 0 ? replayTraffic(entries, { endpoints }) : plain;
  const packs = draftPacks(learnable(declared.stopped));
  const taught = packs.length > 0 ? replayTraffic(entries, { endpoints, packs }) : declared;
  const clear = draftClearRules(learnable(taught.stopped));
  const limits = draftLimits(clear, taught.stopped.flatMap(stopsOf));
  const lists = { endpoints, passthrough: unread.passthrough.slice(0, BAR.entries), packs, clear, limits };

  const paged = plain.stopped.filter(({ recorded }) => isPage(recorded));
  const kept = paged.filter(isStoppedByPolicy).map((replay) => ({ ...replay, replayed: replay.recorded }));
  const open = paged.filter((replay) => !isStoppedByPolicy(replay)).map(({ entry }) => entry);
  const remaining = [...kept, ...replayTraffic(open, lists).stopped.filter(({ replayed }) => isPage(replayed))];
  return {
    lists,
    role: taught.usage.draftRole(values(endpoints)),
    pages: { before: countPages(paged, "recorded"), after: countPages(remaining, "replayed") },
    left: [...describeRemaining(remaining, refused), ...unread.refused],
  };
}

export const values = <Value>(drafts: Drafted<Value>[] = []): Value[] => drafts.map(({ value }) => value);

/** `stopped` has the calls that were stopped, that would be, or that only a rule lets run. */
function replayTraffic(entries: Iterable<Entry>, { endpoints, packs, clear }: Partial<Lists>) {
  const spec = { endpoints: values(endpoints), packs: values(packs), clear: values(clear) };
  const policies: Policies = policiesAt([{ namespace: "", name: "", generation: 1, cluster: false, spec }], new Date());
  const [stopped, usage] = [[] as Replay[], new Usage()];
  for (const entry of eachOfKind(entries, "call")) {
    const replay = replayCall(entry, policies);
    usage.add(replay);
    if (needsRule(replay) || stopsOf(replay).length > 0) stopped.push(replay);
  }
  return { stopped, usage };
}

/** The draft stands beside the policies that are in force, and clears nothing that they alone stop. */
function isStoppedByPolicy({ entry: { record }, replayed }: Replay): boolean {
  const { findings, tier } = record.call;
  const isOwnRule = findings.some((finding) => finding.policy && finding.tier >= 3);
  return isOwnRule || (record.shadow?.tier ?? 0) > tier || !isPage(replayed);
}

function describeRemaining(remaining: Replay[], refused: Set<string>): string[] {
  const groups = groupBy(remaining, (replay) => {
    const { server, name } = replay.decision?.proposal.tool ?? replay.entry.record.call.tool;
    const why =
      whyNeverLearned(replay, refused) ?? (replay.decision && !isPage(replay.decision) ? BY_POLICY : TOO_RARE);
    return `${replay.origin.workload}, ${name} at ${server}: ${why}`;
  });
  return [...groups]
    .map(([what, replays]) => ({ what, pages: countPages(replays, "replayed") }))
    .sort((a, b) => b.pages - a.pages)
    .map(({ what, pages }) => `${count(pages, "page")} from ${what}`);
}
