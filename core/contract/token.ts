import * as z from "zod";
import { Digest, Origin, Tier, Timestamp } from "#crds/scalars.ts";

/** What the operator mints in Redis, and one sidecar takes. */
export const Token = z.object({
  version: z.literal(1),
  approval: z.object({ name: z.string(), uid: z.string() }),
  toolId: z.string(),
  argumentDigest: Digest,
  origin: Origin,
  tier: Tier,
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

/** The tier is in the key, so a retry that is judged higher neither uses nor burns the token. */
export const tokenKey = (origin: Origin, digest: Digest, tier: Tier): string =>
  `${tokenKeyPrefix(origin.namespace)}t${tier}:${digest}`;

/** Reads the epoch from a reply to INFO. `run_id` alone would repeat after a failover and back. */
export function parseEpoch(info: string): string {
  const field = (name: string): string => {
    const value = new RegExp(`^${name}:(\\w+)`, "m").exec(info)?.[1];
    if (!value) throw new Error(`Redis does not report ${name} in INFO, so tokens cannot be kept single-use`);
    return value;
  };
  return `${field("run_id")}.${field("master_replid")}`;
}
