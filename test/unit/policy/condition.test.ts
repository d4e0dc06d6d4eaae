import { expect, test } from "vitest";
import { compileCondition } from "#core/policy/condition.ts";

test.each([
  ['effect.clas == "read"', "unknown name 'clas'"],
  ['tool.name.beginsWith("a")', "unknown function 'beginsWith'"],
  ['effect.class == "wrte"', "effect.class is never 'wrte'"],
  ['"MCP" != tool.protocol', "tool.protocol is never 'MCP'"],
  ['effect.class in ["send", "delete"]', "effect.class is never 'delete'"],
  ['"ssn" in effect.dataClasses', "effect.dataClasses is never 'ssn'"],
])("%s is refused, since it could never match", (source, message) => {
  expect(() => compileCondition(source)).toThrow(message);
});

test.each(['effect.class in ["send", "spend"]', '"card" in effect.dataClasses', 'args.class == "economy"'])(
  "%s is taken",
  (source) => {
    expect(compileCondition(source)).toBeTypeOf("function");
  },
);
