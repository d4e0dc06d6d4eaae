export { type ConditionState, findCondition, updateConditions } from "#crds/conditions.ts";
