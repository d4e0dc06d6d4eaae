import type { Entry, EntryWith } from "#core/audit/entry.ts";
import { groupBy, unique } from "#core/contract/group.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { count, shorten } from "#core/contract/text.ts";
import { countPages, type Replay, replayCall, type Verdict } from "#core/learn/replay.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import { NAMESPACE_LABEL } from "#crds/names.ts";
import { type CheckResult, toCheckResult } from "./calls.ts";
import type { PolicyFile } from "./policy-files.ts";

export interface ReplayResult extends CheckResult {
  id: string;
  recorded: Verdict;
  changed: boolean;
  /** Why the call could not be replayed exactly. Absent if it could. */
  inexact?: string[];
}

const verdictText = ({ tier, action }: Verdict): string => `T${tier} ${action}`;
const isChanged = ({ recorded, replayed }: Replay): boolean => verdictText(recorded) !== verdictText(replayed);

/** Judges recorded calls again, as if the given policies were the only ones, and were enforced. */
export class Replayer {
  readonly #files: PolicyFile[];
  readonly #pools = new Map<string, Policies>();
  readonly #replays = new Map<string, Replay>();
  #others = 0;

  constructor(files: PolicyFile[]) {
    this.#files = files;
  }

  /** Absent for a record that is not a call's, or that was seen before. */
  replay(entry: Entry | undefined): ReplayResult | undefined {
    if (entry?.record.kind !== "call" || this.#replays.has(entry.hash)) {
      this.#others++;
      return undefined;
    }
    const { decision, ...replay } = replayCall(entry as EntryWith<"call">, this.#policiesOver(entry));
    this.#replays.set(entry.hash, replay);
    const { traceId, effects, findings } = entry.record.call;
    const kept = { effects: effects.map(({ gated, fingerprint, ...effect }) => effect), findings };
    return {
      id: traceId,
      ...(decision ? toCheckResult({ ...decision, shadow: undefined }) : kept),
      ...replay.replayed,
      recorded: replay.recorded,
      changed: isChanged(replay),
      inexact: replay.inexact.length > 0 ? replay.inexact : undefined,
    };
  }

  get records(): number {
    return this.#replays.size + this.#others;
  }

  summary(): string[] {
    const replays = [...this.#replays.values()];
    const changes = groupBy(replays.filter(isChanged), (one) =>
      [one.recorded, one.replayed].map(verdictText).join(" -> "),
    );
    const inexact = replays.filter((replay) => replay.inexact.length > 0);
    const reasons = groupBy(
      inexact.flatMap((replay) => replay.inexact),
      (reason) => reason,
    );
    const tally = (groups: Map<string, unknown[]>) => [...groups].map(([what, { length }]) => `  ${length}: ${what}`);
    const judgedBy = replays.flatMap(({ entry }) => entry.record.call.policies.map(qualifiedName));
    const missing = unique(judgedBy).filter(
      (name) => !this.#files.some(({ source }) => qualifiedName(source) === name),
    );
    return [
      `${count(replays.length, "recorded call")} replayed, ${replays.filter(isChanged).length} would change`,
      ...tally(changes),
      `Pages under Enforce: ${countPages(replays, "recorded")} as recorded, ${countPages(replays, "replayed")} with these policies`,
      ...(inexact.length > 0
        ? [`${count(inexact.length, "call")} could not be replayed exactly`, ...tally(reasons)]
        : []),
      ...(missing.length > 0 ? [`Policies that judged these calls and were not given: ${missing.join(", ")}`] : []),
      ...(this.#files.some(({ source }) => source.spec.limits) ? ["Limits are not counted in a replay"] : []),
      ...(this.#files.some(selectsUnknownPods) ? ["Records have no labels, so selectors were taken to match"] : []),
      ...(this.#others > 0
        ? [`${count(this.#others, "other record")} skipped, such as connections and approvals`]
        : []),
    ];
  }

  #policiesOver({ namespace, workload }: Entry): Policies {
    const key = `${namespace}/${workload}`;
    const covers = (file: PolicyFile) =>
      coversNamespace(file.source, namespace) && (file.workload ?? workload) === workload;
    const policies =
      this.#pools.get(key) ??
      policiesAt(
        this.#files.filter(covers).map(({ source }) => source),
        new Date(),
      );
    this.#pools.set(key, policies);
    return policies;
  }
}

const qualifiedName = ({ namespace, name }: { namespace: string; name: string }): string => `${namespace}/${name}`;

function coversNamespace({ cluster, namespace: home, spec }: PolicySource, namespace: string): boolean {
  return namespace === (cluster ? (spec.namespaceSelector?.matchLabels?.[NAMESPACE_LABEL] ?? namespace) : home);
}

function selectsUnknownPods({ workload, source: { spec } }: PolicyFile): boolean {
  return !workload && (spec.podSelector !== undefined || spec.namespaceSelector !== undefined);
}

/** One line for a call that would change, or that could not be replayed exactly and is or was stopped. */
export function replayLine({ id, recorded, changed, effects, inexact, ...replayed }: ReplayResult): string | undefined {
  if (!changed && !(inexact && recorded.tier >= 3)) return undefined;
  const summaries = effects.map(
    ({ summary, clearedBy }) => `${summary}${clearedBy ? ` (cleared by ${clearedBy})` : ""}`,
  );
  const change = `${verdictText(recorded)} -> ${changed ? verdictText(replayed) : "the same"}`;
  const caveat = inexact ? ` [inexact: ${inexact.join("; ")}]` : "";
  return `${change.padEnd(22)}  ${id}: ${shorten(unique(summaries).join("; "), 200)}${caveat}`;
}
