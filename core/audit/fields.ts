import { unique } from "#core/contract/group.ts";
import { Outcome } from "#core/contract/outcome.ts";
import { CallRecord, ConnectionRecord } from "#core/contract/record.ts";
import { Phase } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import { AuditRecord, type Entry, ReviewRecord, recordApprovalName, recordTraceIds, StoredNote } from "./entry.ts";
import { isHousekeeping } from "./housekeeping.ts";

/** What records can be selected by. */
export const FIELDS = [
  "kind",
  "workload",
  "pod",
  "traceId",
  "approval",
  "tier",
  "tool",
  "session",
  "action",
  "result",
  "host",
  "rule",
  "approver",
  "housekeeping",
] as const;
export type Field = (typeof FIELDS)[number];

/** All that `recordResult` gives, in lower case. */
const RESULTS = [
  CallRecord.shape.execution.unwrap().shape.result,
  Outcome.shape.status,
  CallRecord.shape.action,
  Phase,
  StoredNote.shape.topic,
  ReviewRecord.shape.verdict,
  ReviewRecord.shape.amendment.unwrap(),
  ConnectionRecord.shape.verdict,
].flatMap(({ options }) => options.map((result) => result.toLowerCase()));

/** For the fields that have a closed set of values. */
export const KNOWN_VALUES: Partial<Record<Field, string[]>> = {
  kind: AuditRecord.options.map(({ shape }) => shape.kind.value),
  tier: ["1", "2", "3", "4"],
  action: CallRecord.shape.action.options,
  result: unique([...RESULTS, "gap"]),
  housekeeping: ["true", "false"],
};

type Texts = (string | undefined)[];

const callOf = (record: AuditRecord): ShownCall | undefined =>
  record.kind === "call" ? record.call : record.kind === "approval" ? record.request : undefined;

/** What came of it, in one word. */
export function recordResult(record: AuditRecord): string {
  if (record.kind === "call") return record.outcome?.status ?? record.execution?.result ?? record.action;
  if (record.kind === "approval") return record.phase;
  if (record.kind === "note") return record.topic;
  if (record.kind === "review") return record.amendment ?? record.verdict;
  return record.kind === "connection" ? record.verdict : record.kind;
}

const otherRules = ({ authority, shadow }: CallRecord): string[] => [
  ...(authority?.kind === "clear" ? authority.rules : []),
  ...(shadow?.rules ?? []),
];

/** A record has any number of values for a field, and is selected by each. */
export function fieldValues({
  record,
  workload,
  pod,
}: Pick<Entry, "record" | "workload" | "pod">): Record<Field, Texts> {
  const call = callOf(record);
  const approval = record.kind === "approval" ? record : undefined;
  return {
    kind: [record.kind],
    workload: [workload, workload?.split("/")[1]],
    pod: [pod],
    traceId: recordTraceIds(record),
    approval: [recordApprovalName(record)],
    tier: [call && String(call.tier)],
    tool: [call?.tool.name],
    session: [call?.session],
    action: [record.kind === "call" ? record.action : undefined],
    result: [recordResult(record)],
    host: record.kind === "connection" ? [record.host] : (call?.effects.map(({ host }) => host || undefined) ?? []),
    rule: [...(call?.findings.map(({ rule }) => rule) ?? []), ...(record.kind === "call" ? otherRules(record) : [])],
    approver: [approval?.decision, ...(approval?.approvals ?? [])]
      .map((one) => one?.decidedBy)
      .concat(approval?.revokedBy),
    housekeeping: [String(isHousekeeping(record))],
  };
}

/** What a search looks through. A trace id is not among it, since it has an index of its own. */
export function searchedTexts({ record }: Pick<Entry, "record">): Texts {
  const name = recordApprovalName(record);
  switch (record.kind) {
    case "call":
      return [name, ...callTexts(record.call), record.execution?.observed?.excerpt, record.outcome?.reason];
    case "approval": {
      const said = [record.decision, ...(record.approvals ?? [])].flatMap((one) =>
        one ? [one.decidedBy, one.message, one.arguments && unescaped(one.arguments)] : [],
      );
      return [name, ...callTexts(record.request), ...said, record.revokedBy];
    }
    case "note":
      return [record.text];
    case "connection":
      return [`${record.host}:${record.port}`, record.reason];
    case "review":
      return [record.note, record.reviewedBy];
    default:
      return [];
  }
}

function callTexts({ tool, destination, goal, session, effects, findings, arguments: json }: ShownCall): Texts {
  const texts = [tool.name, destination, goal, session, unescaped(json)];
  for (const { summary, target } of effects) texts.push(summary, target);
  for (const { reason } of findings) texts.push(reason);
  return texts;
}

/** In JSON text, `\n` would become part of the next word. Quotes part one value from the next, as spaces do. */
const unescaped = (json: string): string =>
  json.includes("\\")
    ? json.replace(/\\u([0-9a-f]{4})|\\[bfnrt]|\\(.)|"/gi, (_match, code?: string, literal?: string) =>
        code ? String.fromCharCode(Number.parseInt(code, 16)) : (literal ?? " "),
      )
    : json.replaceAll('"', " ");
