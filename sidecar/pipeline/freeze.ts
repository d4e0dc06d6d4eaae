import type { FreezeOrder } from "#core/contract/link.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { JudgedCall } from "./judged-call.ts";

export const freezesOf = (config: ActiveConfig | undefined): FreezeOrder[] => config?.snapshot.freezes ?? [];

export const isFrozen = (config: ActiveConfig | undefined): boolean => freezesOf(config).length > 0;

/** Tiers and classes are worked out in every mode, so this holds where nothing enforces. */
const onlyReads = ({ decision: { tier, effects } }: JudgedCall): boolean =>
  tier === 1 && effects.every((effect) => effect.class === "read");

export const refusesCall = (freezes: FreezeOrder[], judged: JudgedCall): boolean =>
  freezes.some(({ allowReads }) => !allowReads || !onlyReads(judged));

/**
 * Where reads are allowed, a call that is not judged yet is left to the gate. A session or a socket is cut all the
 * same: it may hold a transaction that has written, or have gone unread.
 */
export function cutsCall(freeze: FreezeOrder, judged: JudgedCall | undefined): boolean {
  if (!judged) return !freeze.allowReads;
  const { via } = judged.call.request;
  return via === "session" || via === "upgrade" || refusesCall([freeze], judged);
}
