import { type ApprovalRecord, type Entry, eachOfKind } from "#core/audit/entry.ts";
import { isGated, type JudgedEffect } from "#core/contract/decision.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { visible } from "#core/contract/text.ts";
import { HTTP_RULES } from "#core/effect/http/rules.ts";
import { SHELL_RULES } from "#core/effect/shell/rules.ts";
import { TOOL_RULES } from "#core/effect/tool/rules.ts";
import { isFreezeRevoker } from "#core/policy/freeze.ts";
import type { ShownCall } from "#crds/request.ts";
import { findAmounts } from "./amounts.ts";
import { LEARNED } from "./evidence.ts";
import { isPage, type Replay } from "./replay.ts";

/** One gated effect of a call from which a rule may be learned. */
export interface Stop {
  replay: Replay;
  proposal: Proposal;
  args: JsonObject;
  effect: JudgedEffect;
}

/** These say only that a call changes something. Every other rule names a danger, which habit does not lessen. */
const ROUTINE_RULES: string[] = [
  HTTP_RULES.externalChange,
  HTTP_RULES.clusterChange,
  TOOL_RULES.sharedCode,
  TOOL_RULES.infrastructure,
  SHELL_RULES.infrastructure,
].map(({ name }) => name);

export const isRefusal = ({ reason, revokedBy, decision }: ApprovalRecord): boolean =>
  (reason === "Revoked" && !isFreezeRevoker(revokedBy)) || ["Deny", "Edit"].includes(decision?.verdict ?? "");

/** The kinds of call that a person has denied, edited, revoked or flagged. */
export function refusedKinds(entries: Iterable<Entry>): Set<string> {
  const [refused, flagged] = [new Set<string>(), new Set<string>()];
  for (const { record } of entries) {
    if (record.kind === "approval" && isRefusal(record)) refused.add(kindOf(record.request.origin, record.request));
    if (record.kind === "review" && record.verdict === "flag") for (const id of record.traceIds) flagged.add(id);
  }
  if (flagged.size === 0) return refused;
  for (const entry of eachOfKind(entries, "call"))
    if (flagged.has(entry.record.call.traceId)) refused.add(kindOf(entry, entry.record.call));
  return refused;
}

function kindOf({ namespace, workload }: Pick<Entry, "namespace" | "workload">, { tool, effects, tier }: ShownCall) {
  const main = effects.find((effect) => effect.tier === tier);
  return JSON.stringify([namespace, workload, tool.server, tool.name, main?.host, main?.class]);
}

/** Why nothing may be learned from a call, however often it is made. */
export function whyNeverLearned({ entry, recorded, decision }: Replay, refused: Set<string>): string | undefined {
  const { call, shadow, execution } = entry.record;
  if (recorded.tier === 4 || decision?.tier === 4) return "it is T4";
  const effects = [...call.effects, ...(decision?.effects ?? [])];
  if (effects.some((effect) => effect.class === "destroy")) return "it destroys";
  if (effects.some((effect) => effect.class === "privilege")) return "it gives or uses privilege";
  const grave = [...call.findings, ...(decision?.findings ?? [])].filter(({ tier }) => tier >= 3);
  const audited = (shadow?.rules ?? []).filter((name) => !call.findings.some(({ rule }) => rule === name));
  const rule = [...grave.map((finding) => finding.rule), ...audited].find((name) => !ROUTINE_RULES.includes(name));
  if (rule) return `it meets the rule ${rule}`;
  if (refused.has(kindOf(entry, call))) return "a person refused a call like it";
  if (!decision || call.cut.some((part) => part !== "definition" && part !== "goal")) return "its record is incomplete";
  if (execution?.result === "failed") return "it failed";
  if (decision.proposal.tool.name.includes("*")) return "its name has a *, so no role could name it";
  const gated = decision.effects.filter(isGated);
  if (gated.some(({ sql }) => sql) || decision.proposal.parts) return "it is SQL or a batch";
  if (gated.some((effect) => effect.class === "spend") && !findAmounts([{ args: decision.arguments }]))
    return "it spends, and has no `amount` to cap";
  const names = gated.flatMap(({ target, shell, http, git, text }) => [
    target,
    shell || http ? text : "",
    ...(git?.refs ?? []),
  ]);
  const isReadable = [call.tool.name, call.tool.server, decision.proposal.tool.name, ...names].every(isPlain);
  return isReadable ? undefined : "its target is redacted or has hidden characters";
}

export const isPlain = (text: string): boolean => visible(text) === text && !/\[redacted /i.test(text);

/** What an earlier draft lets run is learned again, so that a new draft can take its place. */
export function needsRule({ entry: { record }, recorded }: Replay): boolean {
  if (isPage(recorded)) return true;
  const isLearned = (name: string): boolean => name.startsWith(LEARNED);
  const clearedBy = record.authority?.kind === "clear" ? record.authority.rules : [];
  const hadDraft = record.call.policies.some(({ name }) => isLearned(name));
  return recorded.action === "review" && hadDraft && clearedBy.every(isLearned);
}

export function stopsOf(replay: Replay): Stop[] {
  if (!replay.decision) return [];
  const { proposal, arguments: args, effects } = replay.decision;
  return effects.filter(isGated).map((effect) => ({ replay, proposal, args, effect }));
}
