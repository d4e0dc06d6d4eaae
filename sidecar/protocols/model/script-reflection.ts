import type { AnyNode, ForInStatement, ForOfStatement, MemberExpression, Program } from "acorn";
import { ancestor } from "acorn-walk";

/**
 * Any function leads to `Function`, which runs text as code, and so to `tools` without naming it. The way there is a
 * property, so a script must show the name of each property whose value it could call.
 */

const REFLECTION = new Set([
  ...["eval", "Function", "constructor", "globalThis", "self", "Reflect", "prepareStackTrace"],
  ...["getOwnPropertyDescriptor", "getOwnPropertyDescriptors"],
  // With these, a call's arguments could turn into others as they are sent.
  ...["prototype", "__proto__", "getPrototypeOf", "toJSON"],
]);
const ARITHMETIC = new Set(["-", "*", "/", "%", "**", "|", "&", "^", "<<", ">>", ">>>"]);

/** `nameOf` gives a computed key, if it is known before the script runs. */
export function usesReflection(program: Program, nameOf: (key: AnyNode) => string | undefined): boolean {
  const bound = namesBound(program);
  let found = false;
  const refuse = (): void => {
    found = true;
  };
  const keyName = (key: AnyNode, computed: boolean) =>
    !computed && key.type === "Identifier" ? key.name : nameOf(key);
  ancestor(program, {
    ThisExpression: refuse,
    ImportExpression: refuse,
    ImportDeclaration: refuse,
    Identifier({ name }) {
      if (REFLECTION.has(name)) refuse();
    },
    ObjectPattern({ properties }) {
      const names = properties.flatMap((one) => (one.type === "Property" ? [keyName(one.key, one.computed)] : []));
      if (names.some((name) => name === undefined || REFLECTION.has(name))) refuse();
    },
    MemberExpression(member, _state, path) {
      const ancestors = path as AnyNode[];
      const name = keyName(member.property, member.computed);
      const isSafe =
        name === undefined
          ? isNumber(member.property, ancestors, bound) || isOnlyData(member, ancestors, bound)
          : !REFLECTION.has(name);
      if (!isSafe) refuse();
    },
  });
  return found;
}

/** The name that a loop such as `for (let i = 0; …)` counts with. */
function counterOf(loop: AnyNode | undefined): AnyNode | undefined {
  if (loop?.type !== "ForStatement" || loop.init?.type !== "VariableDeclaration") return undefined;
  const [first] = loop.init.declarations;
  return first?.init?.type === "Literal" && typeof first.init.value === "number" ? first.id : undefined;
}

/** Every name that the script declares or assigns to, other than as a loop's counter. */
function namesBound(program: Program): Set<string> {
  const names = new Set<string>();
  const assignedByLoop = ({ left }: ForInStatement | ForOfStatement): void => {
    if (left.type === "Identifier") names.add(left.name);
  };
  ancestor(program, {
    ForInStatement: assignedByLoop,
    ForOfStatement: assignedByLoop,
    Pattern(node, _state, path) {
      if (node.type === "Identifier" && counterOf(path.at(-4) as AnyNode) !== node) names.add(node.name);
    },
  });
  return names;
}

function isNumber(node: AnyNode, ancestors: AnyNode[], bound: Set<string>): boolean {
  switch (node.type) {
    case "Literal":
      return typeof node.value === "number";
    case "UpdateExpression":
      return true;
    case "BinaryExpression":
      if (node.operator !== "+") return ARITHMETIC.has(node.operator);
      return isNumber(node.left, ancestors, bound) && isNumber(node.right, ancestors, bound);
    case "Identifier":
      return (
        !bound.has(node.name) &&
        ancestors.map(counterOf).some((counter) => counter?.type === "Identifier" && counter.name === node.name)
      );
    default:
      return false;
  }
}

/** Whether the member's value is used up where it stands, so that nothing can call it. */
function isOnlyData(member: MemberExpression, ancestors: AnyNode[], bound: Set<string>): boolean {
  const [parent, outer] = [ancestors.at(-2), ancestors.at(-3)];
  switch (parent?.type) {
    case "BinaryExpression":
      return parent.operator !== "instanceof";
    case "UnaryExpression":
    case "UpdateExpression":
    case "IfStatement":
      return true;
    case "TemplateLiteral":
      return outer?.type !== "TaggedTemplateExpression";
    case "AssignmentExpression":
      return parent.left === member && (parent.operator === "=" || outer?.type === "ExpressionStatement");
    case "MemberExpression":
      // A method, such as `call` or `valueOf`, would get the value as its `this`.
      return !parent.computed && !mayBeCalled(parent, outer);
    case "CallExpression":
      return parent.callee.type === "Identifier" && parent.callee.name === "text" && !bound.has("text");
    default:
      return false;
  }
}

const mayBeCalled = (node: AnyNode, parent: AnyNode | undefined): boolean =>
  (parent?.type === "CallExpression" && parent.callee === node) ||
  parent?.type === "TaggedTemplateExpression" ||
  parent?.type === "ChainExpression";
