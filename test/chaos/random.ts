import { createHash } from "node:crypto";

/** The same choices for the same seed. Timing still differs from run to run. */
export function seeded(seed: string) {
  let draws = 0;
  const next = () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  return { next, pick: (items) => items[Math.floor(next() * items.length)] };
}
