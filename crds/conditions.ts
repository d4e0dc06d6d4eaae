import type { Condition } from "./meta.ts";

export type ConditionState = [status: Condition["status"], reason: string, message: string];

export const findCondition = (conditions: Condition[] | undefined, type: string): Condition | undefined =>
  conditions?.find((condition) => condition.type === type);

/** A condition keeps its time for as long as its status stays the same. */
export function updateConditions(
  claims: Record<string, ConditionState | undefined>,
  before: Condition[] | undefined,
  now: Date,
  observedGeneration?: number,
): Condition[] {
  return Object.entries(claims).flatMap(([type, claim]) => {
    if (!claim) return [];
    const [status, reason, message] = claim;
    const earlier = findCondition(before, type);
    const lastTransitionTime = earlier?.status === status ? earlier.lastTransitionTime : now.toISOString();
    return { type, status, reason, message, lastTransitionTime, ...(observedGeneration && { observedGeneration }) };
  });
}
