import { celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { DataClass, EffectClass, Protocol } from "#crds/scalars.ts";
import { FACT_SHAPE, type Facts, type Shape } from "./facts.ts";
import { compilePattern } from "./pattern.ts";

/** A condition holds, does not, or fails with a message, as when it reads an argument that the call lacks. */
export type Condition = (facts: Facts) => boolean | { failure: string };

export type Expression = ReturnType<typeof parse>["expr"];

const environment = celEnv({ funcs: strings, re2: { compile: compilePattern } });

const TYPE_NAMES = ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "type"];
const TYPES_AND_ROOTS: Shape = { ...Object.fromEntries(TYPE_NAMES.map((name) => [name, null])), ...FACT_SHAPE };

const COMPARISONS = ["_==_", "_!=_", "@in"];
const CHOICES: Record<string, string[] | undefined> = {
  "effect.class": EffectClass.options,
  "effect.dataClasses": DataClass.options,
  "tool.protocol": Protocol.options,
};

/** For an expression that gives a value. `buildsList` is true of a list that is written out, or made by `map`. */
export function compileExpression(source: string) {
  const expression = parseChecked(source);
  return {
    evaluate: plan(environment, expression),
    readsEffect: readsEffect(expression),
    buildsList: ["listExpr", "comprehensionExpr"].includes(expression.exprKind.case ?? ""),
  };
}

/** Its names are known to be right, so without that root only a mention of it can fail. */
function readsEffect(expression: Expression): boolean {
  const { effect, ...otherRoots } = TYPES_AND_ROOTS ?? {};
  try {
    checkNames(expression, otherRoots);
    return false;
  } catch {
    return true;
  }
}

export function compileCondition(source: string): Condition {
  const evaluate = plan(environment, parseChecked(source));
  return (facts) => {
    const result = evaluate(facts);
    if (typeof result === "boolean") return result;
    return { failure: isCelError(result) ? result.message : "it did not give true or false" };
  };
}

export function parseChecked(source: string): Expression {
  try {
    const { expr } = parse(source);
    checkNames(expr, TYPES_AND_ROOTS);
    return expr;
  } catch (error) {
    throw new InvalidInput(`bad CEL expression: ${errorMessage(error)}`);
  }
}

/** The library has no checker, and a misspelt field would otherwise show only as a rule that fails on every call. */
function checkNames(expression: Expression | undefined, scope: Shape): Shape {
  const node = expression?.exprKind;
  switch (node?.case) {
    case "identExpr":
      return fieldShape(scope, node.value.name);
    case "selectExpr":
      return fieldShape(checkNames(node.value.operand, scope), node.value.field);
    case "callExpr":
      checkFunction(node.value.function, node.value.args);
      if (COMPARISONS.includes(node.value.function)) checkChoices(node.value.args);
      for (const part of [node.value.target, ...node.value.args]) checkNames(part, scope);
      return null;
    case "listExpr":
      for (const element of node.value.elements) checkNames(element, scope);
      return null;
    case "structExpr":
      for (const entry of node.value.entries) checkNames(entry.value, scope);
      return null;
    case "comprehensionExpr": {
      const { iterRange, iterVar, accuVar, loopStep } = node.value;
      checkNames(iterRange, scope);
      checkNames(loopStep, { ...scope, [iterVar]: null, [accuVar]: null });
      return null;
    }
    default:
      return null;
  }
}

function fieldShape(shape: Shape, name: string): Shape {
  if (shape === null) return null;
  if (Object.hasOwn(shape, name)) return shape[name] ?? null;
  const known = Object.keys(shape).filter((field) => !TYPE_NAMES.includes(field) || !("origin" in shape));
  throw new Error(`unknown name '${name}' (expected one of ${known.join(", ")})`);
}

function checkFunction(name: string, args: Expression[]): void {
  const isOperator = !/^[a-z]/i.test(name);
  if (!isOperator && !environment.funcs.find(name)) throw new Error(`unknown function '${name}'`);
  const last = args.at(-1)?.exprKind;
  if (name === "matches" && last?.case === "constExpr" && last.value.constantKind.case === "stringValue") {
    compilePattern(last.value.constantKind.value);
  }
}

/** A comparison with a value that the field never has would make a rule that never matches. */
function checkChoices(sides: Expression[]): void {
  for (const field of sides.map(fieldPath)) {
    const choices = CHOICES[field];
    const stranger = choices && sides.flatMap(stringLiterals).find((text) => !choices.includes(text));
    if (stranger !== undefined)
      throw new Error(`${field} is never '${stranger}' (expected one of ${choices?.join(", ")})`);
  }
}

function fieldPath({ exprKind: node }: Expression): string {
  const root = node.case === "selectExpr" ? node.value.operand?.exprKind : undefined;
  return node.case === "selectExpr" && root?.case === "identExpr" ? `${root.value.name}.${node.value.field}` : "";
}

function stringLiterals({ exprKind: node }: Expression): string[] {
  if (node.case === "listExpr") return node.value.elements.flatMap(stringLiterals);
  return node.case === "constExpr" && node.value.constantKind.case === "stringValue"
    ? [node.value.constantKind.value]
    : [];
}
