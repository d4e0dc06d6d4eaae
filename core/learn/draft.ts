import { type Entry, type EntryWith, filterByKind } from "#core/audit/entry.ts";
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
import { draftRole } from "./role.ts";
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

/** Drafts what would let the routine part of this traffic run. Each step reads the calls as the earlier ones leave them. */
export function draftPolicy(entries: Entry[]): Draft {
  const calls = filterByKind(entries, "call");
  const refused = refusedKinds(entries);
  const learnable = (replays: Replay[]) =>
    replays.filter((replay) => needsRule(replay) && !whyNeverLearned(replay, refused)).flatMap(stopsOf);

  const plain = replayAll(calls, {});
  const unread = draftUnread(filterByKind(entries, "connection"), plain);
  const endpoints = [...draftEndpoints(plain), ...unread.databases].slice(0, BAR.entries);
  const declared = endpoints.length > 0 ? replayAll(calls, { endpoints }) : plain;
  const packs = draftPacks(learnable(declared));
  const taught = packs.length > 0 ? replayAll(calls, { endpoints, packs }) : declared;
  const clear = draftClearRules(learnable(taught));
  const limits = draftLimits(clear, taught.flatMap(stopsOf));
  const lists = { endpoints, passthrough: unread.passthrough.slice(0, BAR.entries), packs, clear, limits };

  const paged = plain.filter(({ recorded }) => isPage(recorded));
  const kept = paged.filter(isStoppedByPolicy).map((replay) => ({ ...replay, replayed: replay.recorded }));
  const open = paged.filter((replay) => !isStoppedByPolicy(replay)).map(({ entry }) => entry);
  const remaining = [...kept, ...replayAll(open, lists).filter(({ replayed }) => isPage(replayed))];
  return {
    lists,
    role: draftRole(taught, values(endpoints)),
    pages: { before: countPages(paged, "recorded"), after: countPages(remaining, "replayed") },
    left: [...describeRemaining(remaining, refused), ...unread.refused],
  };
}

export const values = <Value>(drafts: Drafted<Value>[] = []): Value[] => drafts.map(({ value }) => value);

function replayAll(calls: EntryWith<"call">[], { endpoints, packs, clear }: Partial<Lists>): Replay[] {
  const spec = { endpoints: values(endpoints), packs: values(packs), clear: values(clear) };
  const policies: Policies = policiesAt([{ namespace: "", name: "", generation: 1, cluster: false, spec }], new Date());
  return calls.map((entry) => replayCall(entry, policies));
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
