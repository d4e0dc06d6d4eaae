import type { Refusal } from "#core/contract/link.ts";
import type { ShownCall } from "#crds/request.ts";

/** Step 10: a person's denial of this very call, or of the same act on the same target by any tool. */
export function standingRefusal(
  call: { argumentDigest: ShownCall["argumentDigest"]; effects: Pick<ShownCall["effects"][number], "fingerprint">[] },
  refusals: readonly Refusal[],
  now: Date,
): Refusal | undefined {
  const fingerprints = new Set(call.effects.map((effect) => effect.fingerprint));
  return refusals.find(
    (refusal) =>
      new Date(refusal.until) > now &&
      (refusal.argumentDigest === call.argumentDigest || refusal.fingerprints.some((one) => fingerprints.has(one))),
  );
}
