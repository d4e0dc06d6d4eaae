import type { Matcher } from "#crds/policy.ts";
import { compileCondition } from "./condition.ts";
import type { Facts } from "./facts.ts";
import { compilePattern } from "./pattern.ts";

/** What a rule is tried on. Facts and texts cost something to build, so only a rule that needs them asks. */
export interface RuleInput {
  /** The effect's own text. */
  text: string;
  /** That text, what the effect carries, and their decoded forms. */
  texts(): string[];
  facts(): Facts;
}

/**
 * A `certain` match may lower or clear. Any other may only raise or deny: its pattern fits just a part of the text,
 * or its condition failed to evaluate.
 */
export type Match = { certain: boolean; failure?: string };

export interface Rule {
  name: string;
  reason: string;
  /** As namespace/name. */
  policy: string;
  cluster: boolean;
  match(input: RuleInput): Match | undefined;
}

export function compileRule({ name, reason, pattern, when }: Matcher, policy: string, cluster: boolean): Rule {
  const regexp = pattern === undefined ? undefined : compilePattern(pattern);
  const condition = when === undefined ? undefined : compileCondition(when);
  return {
    name,
    reason: reason ?? `matches the rule ${name}`,
    policy,
    cluster,
    match(input) {
      if (regexp && !input.texts().some((text) => regexp.test(text))) return undefined;
      const holds = condition?.(input.facts()) ?? true;
      if (holds === false) return undefined;
      if (holds !== true) return { certain: false, failure: holds.failure };
      return { certain: regexp?.testExact(input.text) ?? true };
    },
  };
}
