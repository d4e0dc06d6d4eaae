import { InvalidInput } from "#core/contract/errors.ts";
import { type Expression, parseChecked } from "./condition.ts";

/** The keys that lead from `args` to a value. */
export type ArgumentPath = string[];

const OTHER_ROOTS = ["origin", "tool", "effect"];

/** All that a grant's condition can read: its result depends on nothing outside these values. Throws `InvalidInput`. */
export const argumentPaths = (source: string): ArgumentPath[] => pathsIn(parseChecked(source), undefined);

/** `loopVariable` is set inside a macro such as `all`. */
function pathsIn(expression: Expression | undefined, loopVariable: string | undefined): ArgumentPath[] {
  const path = toPath(expression);
  if (path) return [path];
  const within = (parts: (Expression | undefined)[], variable = loopVariable): ArgumentPath[] =>
    parts.flatMap((part) => pathsIn(part, variable));
  const node = expression?.exprKind;
  switch (node?.case) {
    case "identExpr":
      if (OTHER_ROOTS.includes(node.value.name) && node.value.name !== loopVariable)
        throw new InvalidInput(`a grant's condition reads only args, since its scope covers ${node.value.name}`);
      return [];
    case "selectExpr":
      return within([node.value.operand]);
    case "callExpr":
      return within([node.value.target, ...node.value.args]);
    case "listExpr":
      return within(node.value.elements);
    case "structExpr":
      return within(
        node.value.entries.flatMap(({ keyKind, value }) =>
          keyKind.case === "mapKey" ? [keyKind.value, value] : value,
        ),
      );
    case "comprehensionExpr":
      // The agent chooses how long the lists are, and the operator serves every namespace.
      if (loopVariable) throw new InvalidInput("a grant's condition cannot have a loop inside a loop");
      return [...within([node.value.iterRange]), ...within([node.value.loopStep], node.value.iterVar)];
    default:
      return [];
  }
}

/** For `args`, `args.a` and `args["a"]`, to any depth. Any other way into a value reads all of it. */
function toPath(expression: Expression | undefined): ArgumentPath | undefined {
  const node = expression?.exprKind;
  if (node?.case === "identExpr") return node.value.name === "args" ? [] : undefined;
  if (node?.case === "selectExpr") return toPath(node.value.operand)?.concat(node.value.field);
  if (node?.case !== "callExpr" || node.value.function !== "_[_]") return undefined;
  const [operand, index] = node.value.args;
  const key = index?.exprKind.case === "constExpr" ? index.exprKind.value.constantKind : undefined;
  return key?.case === "stringValue" ? toPath(operand)?.concat(key.value) : undefined;
}
