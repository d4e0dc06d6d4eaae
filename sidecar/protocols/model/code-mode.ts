import { type AnyNode, type Expression, parse } from "acorn";
import { ancestor } from "acorn-walk";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { Offered } from "./routing.ts";
import { usesReflection } from "./script-reflection.ts";
import type { ParsedCall } from "./stand-in.ts";

/**
 * In Codex's code mode a model has one tool, which runs JavaScript with no files and no network. Such a script acts
 * only through calls like `tools.exec_command({cmd})`, so those are what is judged.
 */

const MAX_SCRIPT = 2 ** 20;
const MAX_CALLS = 200;
const REPEATING = /^(For|ForIn|ForOf|While|DoWhile)Statement$|Function|^ClassBody$/;
/** Stands for a text that is known only when the script runs. To a shell's reader it is an unknown variable. */
const UNKNOWN_TEXT = "$UNKNOWN";

/** A call in a script. It has no `arguments` where they are computed, and `mayRepeat` in a loop or a function. */
export type ScriptCall = Pick<ParsedCall, "name"> & Partial<ParsedCall> & { mayRepeat: boolean };

export const isCodeMode = ({ name, description = "" }: Offered): boolean =>
  name === "exec" && description.includes("global `tools` object");

class Unreadable extends Error {}

/** Absent if the script may make calls that cannot be seen in it. */
export function scriptCalls(script: string): ScriptCall[] | undefined {
  if (script.length > MAX_SCRIPT) return undefined;
  try {
    const program = parse(script, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true });
    const constants = topConstants(program.body);
    if (usesReflection(program, (key) => knownText(key, constants))) return undefined;
    const calls: ScriptCall[] = [];
    ancestor(program, {
      Identifier(node, _state, ancestors) {
        if (node.name !== "tools") return;
        const call = toolCall(ancestors as AnyNode[], constants);
        if (!call) throw new Unreadable();
        calls.push(call);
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
  const name = !computed && property.type === "Identifier" ? property.name : knownText(property, constants);
  if (name === undefined) return undefined;
  const [given] = call.arguments;
  const value = given ? evaluate(given as Expression, constants) : {};
  const args = typeof value === "string" ? { input: value } : isJsonObject(value) ? value : undefined;
  return { name, arguments: args, mayRepeat: ancestors.some(({ type }) => REPEATING.test(type)) };
}

function knownText(node: AnyNode, constants: Constants): string | undefined {
  const value = evaluate(node as Expression, constants);
  return typeof value === "string" && !value.includes(UNKNOWN_TEXT) ? value : undefined;
}

/** Absent where not even the value's shape is known. */
function evaluate(node: Expression, constants: Constants): Json | undefined {
  const inner = (child: unknown): Json => evaluate(child as Expression, constants) ?? UNKNOWN_TEXT;
  // An object decides for itself which text it becomes.
  const asText = (child: unknown): string => {
    const value = inner(child);
    return typeof value === "object" ? UNKNOWN_TEXT : String(value);
  };
  const bounded = (text: string) => (text.length <= MAX_SCRIPT ? text : undefined);
  switch (node.type) {
    case "Literal":
      return node.regex || node.bigint ? undefined : (node.value as Json);
    case "Identifier":
      return constants.get(node.name);
    case "TemplateLiteral":
      return bounded(
        node.quasis
          .map(({ value, tail }, index) => `${value.cooked}${tail ? "" : asText(node.expressions[index])}`)
          .join(""),
      );
    case "BinaryExpression":
      return node.operator === "+" ? bounded(`${asText(node.left)}${asText(node.right)}`) : undefined;
    case "ArrayExpression":
      return node.elements.map((element) => (element ? inner(element) : null));
    case "ObjectExpression": {
      const entries = node.properties.map((property) => {
        if (property.type !== "Property" || property.computed) return undefined;
        const { key, value } = property;
        const name = key.type === "Identifier" ? key.name : asText(key);
        return name === "toJSON" || name === "__proto__" ? undefined : ([name, inner(value)] as const);
      });
      return entries.every((entry) => entry !== undefined) ? (Object.fromEntries(entries) as JsonObject) : undefined;
    }
    default:
      return undefined;
  }
}
