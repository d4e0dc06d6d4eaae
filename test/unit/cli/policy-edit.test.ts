import { expect, test } from "vitest";
import { patchPolicyText } from "#cli/policy-edit.ts";

const HEAD = "# ours\napiVersion: cb4a.io/v1alpha1\nkind: Cb4aPolicy\nmetadata: { name: p }\n";
const POLICY = { namespace: "agents", name: "p" };
const ADD = [{ op: "add", path: "/spec/clear", value: [{ name: "b", pattern: "on" }] }];
const FLOW = '{"name":"b","pattern":"on"}';

test.each([
  [
    "no list",
    "spec:\n  mode: Audit  # for now\n# end\n",
    'spec:\n  mode: Audit  # for now\n  clear:\n    - name: b\n      pattern: "on"\n# end\n',
  ],
  [
    "a block list",
    "spec:\n  clear:\n  - name: a\n    when: >-\n      true\n\n  # why\n  mode: Audit",
    'spec:\n  clear:\n  - name: a\n    when: >-\n      true\n  - name: b\n    pattern: "on"\n\n  # why\n  mode: Audit',
  ],
  [
    "a list left empty",
    "spec:\n  clear: # none\n  mode: Audit\n",
    'spec:\n  clear: # none\n    - name: b\n      pattern: "on"\n  mode: Audit\n',
  ],
  ["a flow list", "spec:\n  clear: [{name: a}, ] # one\n", `spec:\n  clear: [{name: a}, ${FLOW}, ] # one\n`],
  ["an empty spec", "spec: {}\n", `spec: {"clear": [${FLOW}]}\n`],
  ["the entry already", "spec:\n  clear: [{name: b}]\n", "spec:\n  clear: [{name: b}]\n"],
])("a policy with %s keeps every other byte", (_name, before, after) => {
  expect(patchPolicyText(HEAD + before, POLICY, ADD)).toBe(HEAD + after);
  const windows = (text) => `\ufeff${HEAD}${text}`.replaceAll("\n", "\r\n");
  expect(patchPolicyText(windows(before), POLICY, ADD)).toBe(windows(after));
});

test("a rule is lowered by its name, although the file has it in another place", () => {
  const text = (tier) =>
    `kind: Namespace\n---\n${HEAD}spec:\n  rules:\n    - {name: x, tier: 3}\n    - {name: a, tier: ${tier}} # why\n`;
  const patch = [
    { op: "test", path: "/spec/rules/0/name", value: "a" },
    { op: "replace", path: "/spec/rules/0/tier", value: 2 },
  ];
  expect(patchPolicyText(text(3), POLICY, patch)).toBe(text(2));
});

test("another policy, and a list that is shared through an anchor, are not edited", () => {
  expect(patchPolicyText(`${HEAD}spec: {}`, { ...POLICY, name: "q" }, ADD)).toBeUndefined();
  expect(() => patchPolicyText(`${HEAD}spec:\n  clear: &both []\n  deny: *both`, POLICY, ADD)).toThrow("by hand");
});
