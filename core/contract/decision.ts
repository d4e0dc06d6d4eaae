import type { Limit, Quorum } from "#crds/policy.ts";
import type { Finding, PolicyRef } from "#crds/request.ts";
import type { DataClass, Tier } from "#crds/scalars.ts";
import type { Effect } from "./effect.ts";
import type { JsonObject } from "./json.ts";
import type { LimitTerms } from "./limit.ts";
import type { Proposal } from "./proposal.ts";

export type Action = "allow" | "review" | "gate" | "block" | "deny";

export interface JudgedEffect extends Effect {
  /** The tier before clearing. */
  tier: Tier;
  findings: Finding[];
  /** The sensitive classes in the payload. */
  dataClasses: DataClass[];
  /** The size of the payload. */
  bytes: number;
  /** The `clear` rule that lets this T3 effect run. */
  clearedBy?: string;
  /** From the entries of `approval.require` that apply to it. */
  require?: Quorum[];
  /** Whether a HARD rule gave the tier, which leaves the semantic model no say. */
  settled: boolean;
}

/** What a call would use of one limit. */
export interface Charge {
  limit: LimitTerms & { policy: string; entry: Limit };
  /** The effects that match it. */
  effects: JudgedEffect[];
  /** In millionths. Absent where the call has no amount that can be counted, which puts it past the limit. */
  amount?: number;
  /** What `approval.require` asks of those effects, should the limit gate them. */
  require: Quorum[];
}

/** What one pool of policies makes of a call. */
export interface Ruling {
  /** The highest tier among the effects, before clearing. */
  tier: Tier;
  action: Action;
  effects: JudgedEffect[];
  findings: Finding[];
  /** Absent where no policy has limits. */
  charges?: Charge[];
  /** Set when the action is `deny`. */
  denial?: { reason: "invalid-call" | "policy-denied" | "masked-value" | "limit-exceeded"; message: string };
}

export interface Decision extends Ruling {
  proposal: Proposal;
  /** Validated, with defaults filled in. The digest binds these. */
  arguments: JsonObject;
  /** False when policies select the pod and none enforces. The action is then `allow`. */
  enforced: boolean;
  /** What would happen if the `Audit` policies were enforced. */
  shadow?: Ruling;
  policies: PolicyRef[];
}

/** Stands in `clearedBy` for an effect of a model's proposal that is gated on the wire instead, where it is exact. */
export const LEFT_TO_WIRE = "cb4a.judged-on-the-wire";

export const isGated = ({ tier, clearedBy }: JudgedEffect): boolean => tier >= 3 && clearedBy === undefined;
