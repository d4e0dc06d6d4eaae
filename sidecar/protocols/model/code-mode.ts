import { type AnyNode, type Expression, parse } from "acorn";
import { ancestor } from "acorn-walk";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { Offered } from "./routing.ts";
import type { ParsedCall } from "./stand-in.ts";

/**
 * In Codex's code mode a model has one tool, which runs JavaScript with no files and no network. Such a script acts
 * only through calls like `tools.exec_command({cmd})`, so those are what is judged.
 */

const MAX_SCRIPT = 2 ** 20;
const MAX_CALLS = 200;
/** With these a script could reach `tools` without naming it. */
const REFLECTION = /^(eval|Function|constructor|globalThis|self|Reflect)$/;
/** Stands for a text that is known only when the script runs. To a shell's reader it is an unknown variable. */
const UNKNOWN_TEXT = "$UNKNOWN";

/** A call in a script. It has no `arguments` where they are computed. */
export type ScriptCall = Pick<ParsedCall, "name"> & Partial<ParsedCall>;

export const isCodeMode = ({ name, description = "" }: Offered): boolean =>
  name === "exec" && description.includes("global `tools` object");

class Unreadable extends Error {}

/** Absent if the script may make calls that cannot be seen in it. */
export function scriptCalls(script: string): ScriptCall[] | undefined {
  if (script.length > MAX_SCRIPT) return undefined;
  try {
    const program = parse(script, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true });
    const constants = topConstants(program.body);
    const calls: ScriptCall[] = [];
    const refuse = (): never => {
      throw new Unreadable();
    };
    ancestor(program, {
      ThisExpression: refuse,
      ImportExpression: refuse,
      ImportDeclaration: refuse,
      MemberExpression({ property, computed }) {
        const name =
          !computed && property.type === "Identifier" ? property.name : evaluate(property as Expression, constants);
        if (typeof name === "string" && REFLECTION.test(name)) refuse();
      },
      Identifier(node, _state, ancestors) {
        if (REFLECTION.test(node.name)) refuse();
        if (node.name === "tools") calls.push(toolCall(ancestors as AnyNode[], constants) ?? refuse());
      },
    });
    return calls.length <= MAX_CALLS ? calls : undefined;
  } catch (error) {
    // A RangeError is a script that is nested too deep to read.
    if (error instanceof Unreadable || error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}

type Constants = Map<string, Json | undefined>;

/** Only a text, under a name that is never bound again, is sure to be the same where it is used. */
function topConstants(statements: AnyNode[]): Constants {
  const constants: Constants = new Map();
  const rebound = reboundNames(statements);
  for (const statement of statements) {
    if (statement.type !== "VariableDeclaration" || statement.kind !== "const") continue;
    for (const { id, init } of statement.declarations) {
      const value = init && evaluate(init, constants);
      if (id.type === "Identifier" && typeof value === "string" && !rebound.has(id.name)) constants.set(id.name, value);
    }
  }
  return constants;
}

function reboundNames(statements: AnyNode[]): Set<string> {
  const [bound, rebound] = [new Set<string>(), new Set<string>()];
  for (const statement of statements) {
    ancestor(statement, {
      Pattern(node) {
        if (node.type === "Identifier") (bound.has(node.name) ? rebound : bound).add(node.name);
      },
    });
  }
  return rebound;
}

function toolCall(ancestors: AnyNode[], constants: Constants): ScriptCall | undefined {
  const [call, member, tools] = ancestors.slice(-3);
  if (call?.type !== "CallExpression" || member?.type !== "MemberExpression") return undefined;
  if (call.callee !== member || member.object !== tools) return undefined;
  const { property, computed } = member;
  const name =
    !computed && property.type === "Identifier" ? property.name : evaluate(property as Expression, constants);
  if (typeof name !== "string" || name.includes(UNKNOWN_TEXT)) return undefined;
  const [given] = call.arguments;
  const value = given ? evaluate(given as Expression, constants) : {};
  return { name, arguments: typeof value === "string" ? { input: value } : isJsonObject(value) ? value : undefined };
}

/** Absent where not even the value's shape is known. */
function evaluate(node: Expression, constants: Constants): Json | undefined {
  const inner = (child: unknown): Json => evaluate(child as Expression, constants) ?? UNKNOWN_TEXT;
  const bounded = (text: string) => (text.length <= MAX_SCRIPT ? text : undefined);
  switch (node.type) {
    case "Literal":
      return node.regex || node.bigint ? undefined : (node.value as Json);
    case "Identifier":
      return constants.get(node.name);
    case "TemplateLiteral":
      return bounded(
        node.quasis
          .map(({ value, tail }, index) => `${value.cooked}${tail ? "" : inner(node.expressions[index])}`)
          .join(""),
      );
    case "BinaryExpression":
      return node.operator === "+" ? bounded(`${inner(node.left)}${inner(node.right)}`) : undefined;
    case "ArrayExpression":
      return node.elements.map((element) => (element ? inner(element) : null));
    case "ObjectExpression": {
      const entries = node.properties.map((property) => {
        if (property.type !== "Property" || property.computed) return undefined;
        const { key, value } = property;
        return [key.type === "Identifier" ? key.name : String(inner(key)), inner(value)] as const;
      });
      return entries.every((entry) => entry !== undefined) ? (Object.fromEntries(entries) as JsonObject) : undefined;
    }
    default:
      return undefined;
  }
}
