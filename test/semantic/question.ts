import type { Question } from "#core/contract/opinion.ts";
import { questionsFor } from "#core/decide/questions.ts";
import { judged, policiesOf, toolCall } from "#test/unit/detect/calls.ts";
import type { Case } from "./cases.ts";

const SPEC = { semantic: { settleUnknown: true } };

/** The question that a sidecar would ask about the case, if it would ask one on this topic. */
export function questionAbout(
  { tool, arguments: args, goal }: Omit<Case, "expect">,
  topic: Question["topic"],
): Question | undefined {
  const decision = judged({ ...toolCall(tool, args), goal }, SPEC);
  return questionsFor(decision, policiesOf(SPEC).ruleset).find((question) => question.topic === topic);
}
