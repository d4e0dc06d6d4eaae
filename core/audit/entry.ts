import * as z from "zod";
import { CallRecord, ConnectionRecord, NoteRecord } from "#core/contract/record.ts";
import { ApprovalDecision, Phase } from "#crds/approval.ts";
import { ApprovalRequest } from "#crds/request.ts";
import { Timestamp } from "#crds/scalars.ts";

/** What became of a request for approval. It outlives the resource. */
export const ApprovalRecord = z.object({
  kind: z.literal("approval"),
  id: z.string(),
  at: Timestamp,
  name: z.string(),
  phase: Phase,
  reason: z.string(),
  request: ApprovalRequest,
  decision: ApprovalDecision.optional(),
  /** Where several people must approve: those who did before the decision. */
  approvals: z.array(ApprovalDecision).optional(),
  /** Who or what took it back. */
  revokedBy: z.string().optional(),
  /** The receivers that were told. */
  notified: z.array(z.string()),
});
export type ApprovalRecord = z.infer<typeof ApprovalRecord>;

const ReviewVerdict = z.enum(["accept", "flag"]);

/** A person's word on a call that ran into the review queue. */
export const ReviewRecord = z.object({
  kind: z.literal("review"),
  id: z.string(),
  at: Timestamp,
  traceIds: z.array(z.string()),
  verdict: ReviewVerdict,
  /** The verdict is not given, but closed or taken back. The first release's readers know no other verdicts. */
  amendment: z.enum(["close", "undo"]).optional(),
  note: z.string().optional(),
  reviewedBy: z.string(),
  /** `inspector`, where the hosted Inspector wrote it for them. */
  via: z.string().optional(),
});
export type ReviewRecord = z.infer<typeof ReviewRecord>;

/** Records that a sidecar had to drop, or that it owed when it ended. */
export const GapRecord = z.object({
  kind: z.literal("gap"),
  id: z.string(),
  at: Timestamp,
  count: z.int(),
  /** A `GapCause`. Absent from the first release's records. */
  cause: z.string().optional(),
  atLeast: z.boolean().optional(),
});
export type GapRecord = z.infer<typeof GapRecord>;

/** Only the operator writes of a freeze. Its `traceId` is the freeze's name. */
export const StoredNote = NoteRecord.extend({ topic: z.enum([...NoteRecord.shape.topic.options, "freeze"]) });

export const AuditRecord = z.discriminatedUnion("kind", [
  CallRecord,
  StoredNote,
  ConnectionRecord,
  ApprovalRecord,
  ReviewRecord,
  GapRecord,
]);
export type AuditRecord = z.infer<typeof AuditRecord>;

/** A record as it is stored and exported: with who it is about, and its place in a hash chain. */
export interface Entry<Record extends AuditRecord = AuditRecord> {
  version: 1;
  namespace: string;
  serviceAccount?: string;
  workload?: string;
  pod?: string;
  record: Record;
  chain: { id: string; index: number; previous: string };
  hash: string;
}

export type EntryWith<Kind extends AuditRecord["kind"]> = Entry<Extract<AuditRecord, { kind: Kind }>>;

export const filterByKind = <Kind extends AuditRecord["kind"]>(entries: Entry[], kind: Kind): EntryWith<Kind>[] => [
  ...eachOfKind(entries, kind),
];

/** For entries that are not all in memory. */
export function* eachOfKind<Kind extends AuditRecord["kind"]>(entries: Iterable<Entry>, kind: Kind) {
  for (const entry of entries) if (entry.record.kind === kind) yield entry as EntryWith<Kind>;
}

export function recordTraceIds(record: AuditRecord): string[] {
  if (record.kind === "call") return [record.call.traceId];
  if (record.kind === "approval") return [record.request.traceId];
  if (record.kind === "review") return record.traceIds;
  return record.kind === "note" ? [record.traceId] : [];
}

/** When a record's result came about. A call that was held was read long before it was sent or answered. */
export const recordTime = (record: AuditRecord): string =>
  record.kind === "call" ? (record.execution?.startedAt ?? record.answeredAt ?? record.at) : record.at;

export function recordApprovalName(record: AuditRecord): string | undefined {
  if (record.kind === "approval") return record.name;
  if (record.kind !== "call") return undefined;
  const { authority, outcome } = record;
  return (authority && authority.kind !== "clear" ? authority : outcome)?.approval?.name;
}
