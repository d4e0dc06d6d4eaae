import * as z from "zod";
import { ExecutionResult } from "#crds/approval.ts";
import { PolicySpec } from "#crds/policy.ts";
import { Preview } from "#crds/preview.ts";
import { PolicyRef, ShownCall } from "#crds/request.ts";
import { Digest, Origin, Tier, Timestamp } from "#crds/scalars.ts";
import { IssuedCredential } from "./credential.ts";
import { ApprovalRef } from "./outcome.ts";
import { ProxyAccess } from "./proxy.ts";

/**
 * What sidecar and operator say to each other, over HTTPS, with the sidecar's projected token as bearer.
 * The version is in the path. A failure has a status of 400 or more and a `LinkError` body.
 */
export const ROUTES = {
  /**
   * GET: an endless stream of `StreamMessage`, one JSON line each. `?start=ID` names the `SidecarStart` that listens.
   * Where the answer has `REPORTS_HEADER`, the request's own body may carry a `PolicyReport` on each line.
   */
  snapshots: "/v1/snapshots",
  /**
   * POST a `GatedCall`, get an `Answer`. GET `/NAME?waitSeconds=` waits for a pending one to change.
   * DELETE `/NAME` withdraws it.
   */
  requests: "/v1/requests",
  /** POST a `Continuation`. */
  continuations: "/v1/continuations",
  /** POST a `CountRequest`, get a `CountAnswer`. */
  counts: "/v1/counts",
  /** POST a `PolicyReport`. */
  standing: "/v1/standing",
  /** POST an `ExecutionReport`. */
  executions: "/v1/executions",
  /** POST a `RecordBatch`. */
  records: "/v1/records",
  /** POST a `Question`, get an `Opinion`. */
  opinions: "/v1/opinions",
} as const;

export const HEARTBEAT_SECONDS = 5;
/** With it, a sidecar at rest needs one connection, and confirming a change costs no request. */
export const REPORTS_HEADER = "cb4a-reads-reports";

export const LinkError = z.object({ reason: z.string(), message: z.string() });
export type LinkError = z.infer<typeof LinkError>;

/** A policy that selects the pod, or an override of one. A cluster policy is one in the operator's namespace. */
export const PolicySource = z.object({ ...PolicyRef.shape, cluster: z.boolean(), spec: PolicySpec });
export type PolicySource = z.infer<typeof PolicySource>;

/** A person's denial. It covers its digest, and any effect whose fingerprint ends in one of its marks. */
export const Refusal = z.object({
  approval: ApprovalRef,
  argumentDigest: Digest,
  /** The trace of the denied call, which a repeat of it joins. */
  traceId: z.string().optional(),
  marks: z.array(z.string()),
  message: z.string().optional(),
  until: Timestamp,
});
export type Refusal = z.infer<typeof Refusal>;

export const RedisAccess = z.object({
  /** `redis://` or `rediss://`, with no credentials. */
  url: z.string(),
  username: z.string().optional(),
  password: z.string().optional(),
  sentinel: z
    .object({
      masterName: z.string(),
      nodes: z.array(z.object({ host: z.string(), port: z.int() })),
      password: z.string().optional(),
    })
    .optional(),
});
export type RedisAccess = z.infer<typeof RedisAccess>;

/** A freeze that covers the pod. It holds until a snapshot comes without it. */
export const FreezeOrder = z.object({ uid: z.string(), allowReads: z.boolean() });
export type FreezeOrder = z.infer<typeof FreezeOrder>;

/** All that a sidecar needs in order to judge alone. Each snapshot replaces the last one whole. */
export const Snapshot = z.object({
  type: z.literal("snapshot"),
  origin: Origin,
  pod: z.string(),
  digestKey: z.string(),
  redis: RedisAccess,
  policies: z.array(PolicySource),
  refusals: z.array(Refusal),
  /** Absent where the pod is not frozen. */
  freezes: z.array(FreezeOrder).optional(),
  /** Absent where the pod's policies have none. */
  credentials: z.array(IssuedCredential).optional(),
  /** Absent where the cluster has no upstream proxy. */
  proxy: ProxyAccess.optional(),
  /** From the pod's annotation. */
  goal: z.string().optional(),
  /** Whether the operator has a semantic model to ask. */
  semantic: z.boolean(),
});
export type Snapshot = z.infer<typeof Snapshot>;

const Heartbeat = z.object({
  type: z.literal("heartbeat"),
  /** Over how long this replica's sidecars should spread their return, if it ends. */
  spreadMs: z.number().optional(),
});

export const StreamMessage = z.discriminatedUnion("type", [Snapshot, Heartbeat]);
export type StreamMessage = z.infer<typeof StreamMessage>;

/** The policies that a sidecar has put in force. */
export const PolicyReport = z.object({ policies: z.array(PolicyRef) });
export type PolicyReport = z.infer<typeof PolicyReport>;

/** A call that needs authority, and for which the sidecar has no token to take. */
export const GatedCall = ShownCall.extend({
  /** Empty where any one person will do. Absent from a sidecar of the first release, which cannot tell. */
  require: ShownCall.shape.require,
  /**
   * True for a model's proposal of a call that will come on the wire with this digest, and will spend there. An
   * approval or a grant releases the proposal as many times as it covers calls, and is not spent by that.
   */
  proposed: z.boolean().optional(),
  /**
   * Set where the call continues an earlier one. `covered` is false if it adds something that the approver did not see:
   * it then needs an approval of its own, and is refused all the same if its parent's has ended.
   */
  continues: z.object({ digest: Digest, covered: z.boolean() }).optional(),
  /** The request for whose decision this attempt has waited. Of all that waited for it, a grant lets one run. */
  waitedFor: z.string().max(253).optional(),
  /** True if the sidecar can take a preview. Where the call would open a request, the answer is then `PreviewWanted`. */
  offersPreview: z.boolean().optional(),
  preview: Preview.optional(),
});
export type GatedCall = z.infer<typeof GatedCall>;

/** A person is about to be asked. The sidecar sends the call again without the offer, and with its preview if it has one. */
export const PreviewWanted = z.object({ state: z.literal("preview-wanted") });
export type PreviewWanted = z.infer<typeof PreviewWanted>;

/** The right to continue an approved call, once. It ends when the approval runs out, or is revoked or deleted. */
export const Continuation = z.object({
  /** The same when the message is sent again, so that it opens one right. */
  id: z.string().max(100),
  /** The name of the approval or grant under which the call ran. */
  approval: z.string(),
  digest: Digest,
  /** The highest tier that it covers. */
  tier: Tier,
});
export type Continuation = z.infer<typeof Continuation>;

const answer = <State extends string, Shape extends z.ZodRawShape>(state: State, shape: Shape) =>
  z.object({ state: z.literal(state), approval: ApprovalRef, traceId: z.string().optional(), ...shape });

/**
 * Where a gated call stands. Only `granted` lets it run by itself; `approved` says that a token is there to take.
 * `traceId` is that of the request's first attempt, where the answer is about this very call.
 */
export const Answer = z.discriminatedUnion("state", [
  /** `joined` is false for the call that opened the request. */
  answer("pending", { joined: z.boolean(), expiresAt: Timestamp }),
  answer("approved", {}),
  /** One use has been counted for this call: of a grant, or else of what `as` names. */
  answer("granted", {
    review: z.boolean(),
    as: z.enum(["continuation", "release"]).optional(),
    /** Set for a single approval, and absent for a grant. A continuation names it in its `ExecutionReport`. */
    uid: z.string().optional(),
  }),
  answer("denied", { message: z.string().optional(), until: Timestamp }),
  /** The new arguments, as JSON. */
  answer("edited", { arguments: z.string(), message: z.string().optional() }),
  /** Ended with no call allowed for this caller. The next proposal opens a new request. */
  answer("closed", { reason: z.enum(["window-closed", "token-expired", "spent", "revoked", "withdrawn"]) }),
  /** The store changed its epoch while the token was out, so the call may have run. */
  answer("uncertain", {}),
]);
export type Answer = z.infer<typeof Answer>;

export const ExecutionReport = z.object({
  approval: z.object({ name: z.string(), uid: z.string() }),
  result: ExecutionResult,
  finishedAt: Timestamp,
});
export type ExecutionReport = z.infer<typeof ExecutionReport>;
