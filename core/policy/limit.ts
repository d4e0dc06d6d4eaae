import { isCelError, isCelList, isCelUint } from "@bufbuild/cel";
import { type LimitTerms, parseAmount } from "#core/contract/limit.ts";
import type { Limit as LimitEntry } from "#crds/policy.ts";
import { durationMs } from "#crds/scalars.ts";
import { type Condition, compileCondition, compileExpression } from "./condition.ts";
import type { Facts } from "./facts.ts";

export interface Sum {
  /** False where it reads only the call, so that a payment with two effects is not counted twice. */
  perEffect: boolean;
  /** Absent if it is missing, negative or not a number. */
  read(facts: Facts): number | undefined;
}

export interface Limit extends LimitTerms {
  /** As namespace/name. */
  policy: string;
  entry: LimitEntry;
  applies: Condition;
  /** Absent for a limit that counts effects. */
  sum?: Sum;
}

export const limitTerms = ({ max, per, scope }: LimitEntry): LimitTerms => ({
  max: parseAmount(String(max)) ?? 0,
  periodMs: durationMs(per),
  shared: scope === "Namespace",
});

export function compileLimit(entry: LimitEntry, policy: string): Limit {
  const sum = entry.sum === undefined ? undefined : compileSum(entry.sum);
  return { ...limitTerms(entry), policy, entry, applies: compileCondition(entry.when ?? "true"), sum };
}

export function compileSum(source: string): Sum {
  const { evaluate, readsEffect, buildsList } = compileExpression(source);
  return {
    perEffect: readsEffect,
    read(facts) {
      const value = evaluate(facts);
      if (isCelError(value)) return undefined;
      // Only a list of the policy's making is added up. An agent's `[]` in place of a number is not zero.
      const amounts = (buildsList && isCelList(value) ? [...value] : [value]).map(toAmount);
      return amounts.every((amount) => amount !== undefined) ? amounts.reduce((a, b) => a + b, 0) : undefined;
    },
  };
}

function toAmount(given: unknown): number | undefined {
  const value = isCelUint(given) ? given.value : given;
  return ["bigint", "number", "string"].includes(typeof value) ? parseAmount(String(value)) : undefined;
}
