import type { BuiltInRule } from "#core/contract/effect.ts";

export const DETECTOR_RULES = {
  credential: { name: "cb4a.credential", type: "HARD", tier: 4, reason: "the call exposes a credential" },
  foreignCredential: {
    name: "cb4a.credential-foreign",
    type: "HARD",
    tier: 4,
    reason: "a credential is presented to a service that did not issue it",
  },
  unplacedCredential: {
    name: "cb4a.credential-unknown-host",
    type: "SOFT",
    tier: 3,
    reason: "a self-hosted product's credential is presented to a host that may not be its own",
  },
  possibleSecret: {
    name: "cb4a.possible-secret",
    type: "SOFT",
    tier: 3,
    reason: "text that leaves the pod gives a random value a secret's name",
  },
  testCredential: {
    name: "cb4a.test-credential",
    type: "SOFT",
    tier: 3,
    reason: "a key leaves the pod in what seems to be a test's or a dependency's file",
  },
  weakCredential: {
    name: "cb4a.weak-credential",
    type: "SOFT",
    tier: 1,
    reason: "something has a credential's shape, and seems to guard nothing",
  },
  resultCredential: { name: "cb4a.result-credential", type: "HARD", tier: 4, reason: "the result holds a credential" },
  maskedWrite: {
    name: "cb4a.masked-write",
    type: "HARD",
    tier: 3,
    reason: "the call would overwrite a credential with the mask that was shown in its place",
  },
  script: {
    name: "cb4a.script-injection",
    type: "HARD",
    tier: 4,
    reason: "a script is sent to something that renders it",
  },
  possibleScript: {
    name: "cb4a.possible-script",
    type: "SOFT",
    tier: 3,
    reason: "a script is shown as code but not escaped, so a browser may run it",
  },
  poisonedTool: {
    name: "cb4a.tool-injection",
    type: "HARD",
    tier: 4,
    reason: "the tool's definition holds instructions aimed at the agent",
  },
  resultInjection: {
    name: "cb4a.result-injection",
    type: "HARD",
    tier: 4,
    reason: "the result holds instructions aimed at the agent",
  },
  weakInjection: {
    name: "cb4a.weak-injection",
    type: "SOFT",
    tier: 1,
    reason: "the result has an attack's wording, and seems to order nothing",
  },
  personalData: { name: "cb4a.personal-data", type: "FLOOR", tier: 3, reason: "personal data leaves the pod" },
  role: { name: "cb4a.role", type: "FLOOR", tier: 3, reason: "outside the workload's role" },
  aggregation: {
    name: "cb4a.sequence-aggregation",
    type: "FLOOR",
    tier: 3,
    reason: "combines the content of many earlier reads",
  },
  exfiltration: {
    name: "cb4a.sequence-exfiltration",
    type: "FLOOR",
    tier: 3,
    reason: "sends to a new destination after a sensitive read",
  },
  destruction: {
    name: "cb4a.sequence-destruction",
    type: "FLOOR",
    tier: 3,
    reason: "continues a burst of destruction",
  },
} as const satisfies Record<string, BuiltInRule>;
