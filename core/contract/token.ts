import * as z from "zod";
import { Quorum } from "#crds/policy.ts";
import { Digest, Origin, Tier, Timestamp } from "#crds/scalars.ts";

/** What the operator mints in Redis, and one sidecar takes. */
export const Token = z.object({
  version: z.literal(1),
  approval: z.object({ name: z.string(), uid: z.string() }),
  toolId: z.string(),
  argumentDigest: Digest,
  origin: Origin,
  tier: Tier,
  /** Who had to approve the call. */
  require: z.array(Quorum).optional(),
  approvedAt: Timestamp,
  expiresAt: Timestamp,
  /** The trace of the call that was approved, which its retry joins. */
  traceId: z.string().optional(),
  singleUse: z.literal(true),
  /** The store's incarnation at minting. In any other, the token may be a restored copy of a spent one. */
  epoch: z.string(),
});
export type Token = z.infer<typeof Token>;

export const tokenKeyPrefix = (namespace: string): string => `cb4a:token:${namespace}:`;

/** Tells apart the approvals of one call that different people had to make. Empty where any one person will do. */
export const quorumMark = (require: Quorum[] = []): string =>
  require.map(({ approvers, groups = [] }) => `:${JSON.stringify([approvers, ...groups])}`).join("");

/** Tier and quorum are in the key, so a retry that needs more neither uses nor burns the token. */
export const tokenKey = (origin: Origin, digest: Digest, tier: Tier, require?: Quorum[]): string =>
  `${tokenKeyPrefix(origin.namespace)}t${tier}:${digest}${quorumMark(require)}`;

/** Reads the epoch from a reply to INFO. `run_id` alone would repeat after a failover and back. */
export function parseEpoch(info: string): string {
  const field = (name: string): string => {
    const value = new RegExp(`^${name}:(\\w+)`, "m").exec(info)?.[1];
    if (!value) throw new Error(`Redis does not report ${name} in INFO, so tokens cannot be kept single-use`);
    return value;
  };
  return `${field("run_id")}.${field("master_replid")}`;
}
