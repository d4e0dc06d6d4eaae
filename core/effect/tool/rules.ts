import type { BuiltInRule } from "#core/contract/effect.ts";

export const TOOL_RULES = {
  infrastructure: { name: "cb4a.tool-infrastructure", type: "SOFT", tier: 3, reason: "changes infrastructure" },
  sharedCode: { name: "cb4a.tool-shared-code", type: "SOFT", tier: 3, reason: "changes code that others share" },
  secretRead: { name: "cb4a.tool-secret-read", type: "SOFT", tier: 3, reason: "reads a secret" },
  remoteCode: {
    name: "cb4a.tool-remote-code",
    type: "SOFT",
    tier: 3,
    reason: "runs code outside the pod, where its own calls are not judged",
  },
  destructiveHint: { name: "cb4a.tool-destructive", type: "SOFT", tier: 3, reason: "its server calls it destructive" },
  unreadableSchema: {
    name: "cb4a.tool-unreadable-schema",
    type: "SOFT",
    tier: 2,
    reason: "the tool's schema is broken or too costly to apply, so its arguments were not validated",
  },
} as const satisfies Record<string, BuiltInRule>;
