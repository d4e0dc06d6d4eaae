import { expect, test } from "vitest";
import { judged, matchedRules, toolCall } from "../detect/calls.ts";

function judge(inputSchema, args = {}, name = "list_users") {
  const call = toolCall(name, args, "tools.test");
  return judged({ ...call, tool: { ...call.tool, inputSchema } });
}

/** Each level refers twice to the next. */
function doubling(keyword, leaf) {
  const level = (index) => ({ [keyword]: [{ $ref: `#/$defs/${index + 1}` }, { $ref: `#/$defs/${index + 1}` }] });
  return { $ref: "#/$defs/0", $defs: { ...Array.from({ length: 60 }, (_, index) => level(index)), 60: leaf } };
}
const nested = (depth) => (depth === 0 ? {} : { a: nested(depth - 1) });
const child = { properties: { a: { $ref: "#" } } };

test.each([
  { name: "refers to itself", schema: { allOf: [{ $ref: "#" }] } },
  { name: "has a loop of references", schema: { $ref: "#/$defs/a", $defs: { a: { $ref: "#/$defs/a" } } } },
  { name: "has a dynamic loop", schema: { $dynamicAnchor: "a", allOf: [{ $dynamicRef: "#a" }] } },
  { name: "doubles through allOf", schema: doubling("allOf", { type: "object" }) },
  { name: "doubles through anyOf", schema: doubling("anyOf", { type: "string" }) },
  {
    name: "doubles in draft 7",
    schema: { $schema: "http://json-schema.org/draft-07/schema#", ...doubling("allOf", { type: "object" }) },
  },
  { name: "doubles with the arguments' depth", schema: { allOf: [child, child] }, args: nested(60) },
  { name: "has defaults without end", schema: { type: "object", properties: { a: { $ref: "#", default: {} } } } },
  {
    name: "repeats a costly check",
    schema: doubling("allOf", { properties: { a: { pattern: "^(a|b)*$" } } }),
    args: { a: "ab".repeat(100_000) },
  },
])("a schema that $name is unreadable", ({ schema, args }) => {
  const decision = judge(schema, args);
  expect([decision.action, matchedRules(decision)]).toEqual(["review", ["cb4a.tool-unreadable-schema"]]);
});

test("a recursive schema still validates many values", () => {
  const schema = { properties: { id: { type: "number" }, items: { items: { $ref: "#" } } } };
  const items = Array.from({ length: 20_000 }, () => ({}));
  expect(judge(schema, { items }).action).toBe("allow");
  expect(judge(schema, { items: [...items, { id: "x" }] }).denial?.message).toMatch(/items\.20000\.id must be number/);
});

test("a default that its own schema rejects is left out, and the others count", () => {
  const schema = {
    type: "object",
    properties: {
      "a/note": { type: "string", default: null },
      page: { type: "object", properties: { size: { minimum: 1, default: 0 }, from: { default: 1 } } },
      tags: { items: { type: "string" }, default: [7] },
      action: { enum: ["list", "delete"], default: "delete" },
    },
  };
  const decision = judge(schema, { page: {} }, "manage_users");
  expect([decision.action, decision.arguments]).toEqual(["gate", { page: { from: 1 }, action: "delete" }]);
  expect(judge(schema, { action: 7 }).denial?.message).toMatch(/arguments\.action/);
  expect(judge(schema, { "a/note": null }).action).toBe("deny");
});

test("defaults that together break the schema do not make the call invalid", () => {
  expect(judge({ maxProperties: 1, properties: { a: { default: 1 } } }, { b: 2 })).toMatchObject({ action: "allow" });
});
