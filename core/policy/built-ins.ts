import type { BuiltInRule } from "#core/contract/effect.ts";
import { DETECTOR_RULES } from "#core/detect/detect.ts";
import { FILE_RULES } from "#core/effect/files.ts";
import { HTTP_RULES } from "#core/effect/http/http.ts";
import { SHELL_RULES } from "#core/effect/shell/shell.ts";
import { SQL_RULES } from "#core/effect/sql/sql.ts";
import { TOOL_RULES } from "#core/effect/tool/rules.ts";

export const SEMANTIC_RULES = {
  use: { name: "cb4a.semantic-use", type: "SOFT", tier: 3, reason: "the model sees sensitive content being used" },
  harmful: { name: "cb4a.semantic-harm", type: "SOFT", tier: 3, reason: "the model sees possible harm" },
  strays: { name: "cb4a.intent", type: "FLOOR", tier: 3, reason: "the model sees no link to the goal or the role" },
} as const satisfies Record<string, BuiltInRule>;

/** Every rule that ships with CB4A, by the heading under which the docs list it. */
export const BUILT_IN_RULES: Record<string, BuiltInRule[]> = {
  Tools: Object.values(TOOL_RULES),
  Files: Object.values(FILE_RULES),
  Shell: Object.values(SHELL_RULES),
  SQL: Object.values(SQL_RULES),
  "HTTP, git and Kubernetes": Object.values(HTTP_RULES),
  Content: Object.values(DETECTOR_RULES),
  "Semantic model": Object.values(SEMANTIC_RULES),
};

export const builtInRule = (name: string): BuiltInRule | undefined =>
  Object.values(BUILT_IN_RULES)
    .flat()
    .find((rule) => rule.name === name);
