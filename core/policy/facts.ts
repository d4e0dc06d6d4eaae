import type { CelInput } from "@bufbuild/cel";
import { toolVersion } from "#core/contract/digest.ts";
import type { Effect } from "#core/contract/effect.ts";
import { ExactNumber, type JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { DataClass, Origin } from "#crds/scalars.ts";

/** The fields that a condition may name under each root. `null` stands for a value whose insides are not checked. */
export type Shape = { [field: string]: Shape } | null;

const fields = (names: string): Record<string, null> =>
  Object.fromEntries(names.split(" ").map((name) => [name, null]));

export const FACT_SHAPE: Shape = {
  origin: fields("namespace serviceAccount workload"),
  tool: fields("name server protocol version description annotations"),
  args: null,
  effect: {
    ...fields("class host target summary reversible text bytes dataClasses credentials rules"),
    git: fields("repository refs force updates"),
    kubernetes: fields("verb group resource subresource namespace name dryRun"),
    http: fields("method path operation"),
    shell: fields("program args"),
    sql: fields("statement tables bounded"),
  },
};

export type Facts = Record<string, CelInput>;

export function callFacts(origin: Origin, { tool, protocol }: Proposal, args: JsonObject): Facts {
  const { name, server, description = "", annotations = {} } = tool;
  return {
    origin: toCel(origin),
    tool: toCel({ name, server, protocol, version: toolVersion(tool), description, annotations }),
    args: toCel(args),
  };
}

export const argumentFacts = (args: JsonObject): Facts => ({ args: toCel(args) });

export function effectFacts(
  effect: Partial<Effect> & { bytes: number; dataClasses: DataClass[] },
  credentials: string[] = [],
): Facts {
  const { payload, ruleMatches, ...visible } = effect;
  return { effect: toCel({ ...visible, credentials, rules: [] }) };
}

/** A `clear` rule is tried last, so it alone can see which other rules matched. */
export function withMatchedRules(facts: Facts, rules: string[]): Facts {
  return { ...facts, effect: new Map([...(facts.effect as Map<string, CelInput>), ["rules", rules]]) };
}

/** Only what a model's proposal has in common with the traffic that it becomes. A condition on the rest fails or is false. */
export function formlessFacts({ origin = null, effect }: Facts): Facts {
  const shared = [...(effect as Map<string, CelInput>)].filter(
    ([field]) => !["shell", "text", "summary"].includes(field),
  );
  return { origin, effect: new Map(shared) };
}

/** Objects become Maps, because the evaluator reads an object's `$typeName` and `constructor` as its own. */
function toCel(value: unknown): CelInput {
  if (value instanceof ExactNumber) return /^-?\d+$/.test(String(value)) ? BigInt(String(value)) : value.toJSON();
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== "object" || value === null) return value as CelInput;
  return new Map(Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toCel(item)]])));
}
