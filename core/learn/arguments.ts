import { unique } from "#core/contract/group.ts";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { splitWords, wordSet } from "#core/effect/tool/verbs.ts";
import { BAR } from "./evidence.ts";
import { quote } from "./shapes.ts";
import { isPlain, type Stop } from "./stops.ts";

/** A field whose name ends in one of these chooses what a call does, where others only carry its data. */
const SELECTORS = wordSet(`action actions operation op method verb command cmd script code sql mode type kind status
  state event intent env environment replicas currency force`);
const MAX_DEPTH = 4;

/**
 * Conditions that hold a call to the fields that were seen, and its switches to the values that they had. The
 * classifier cannot know every API's word for "delete", so nothing new gets through. Absent if that cannot be said.
 */
export function argumentConditions(stops: Stop[]): string[] | undefined {
  // A command's own text is in its rule, and a push has no fields of the agent's choosing but its options.
  if (stops.some(({ effect }) => effect.shell)) return [];
  const all = stops.map(({ args }) => args);
  if (stops.some(({ effect }) => effect.git)) return [knownFields("args", all)];
  const isRequest = stops.some(({ proposal }) => proposal.protocol !== "mcp" && proposal.protocol !== "model");
  const conditions = objectConditions("args", all, 1, isRequest ? ["method", "query"] : []);
  return conditions.every((condition) => condition !== undefined) ? conditions : undefined;
}

const fieldsOf = (objects: JsonObject[]): string[] => unique(objects.flatMap(Object.keys)).filter(isPlain).sort();

const knownFields = (path: string, objects: JsonObject[]): string =>
  `${path}.all(field, field in ${JSON.stringify(fieldsOf(objects))})`;

function objectConditions(path: string, objects: JsonObject[], depth: number, skipped: string[] = []) {
  const inner = fieldsOf(objects)
    .filter((field) => !skipped.includes(field))
    .flatMap((field): (string | undefined)[] => {
      const values = objects.flatMap((object) => (Object.hasOwn(object, field) ? [object[field] ?? null] : []));
      const conditions = valueConditions(`${path}[${quote(field)}]`, field, values, depth);
      if (values.length === objects.length) return conditions;
      return conditions.map((condition) => condition && `(!(${quote(field)} in ${path}) || ${condition})`);
    });
  return [knownFields(path, objects), ...inner];
}

function valueConditions(path: string, field: string, values: Json[], depth: number): (string | undefined)[] {
  if (values.every(isJsonObject)) return depth < MAX_DEPTH ? objectConditions(path, values, depth + 1) : [];
  const selects = SELECTORS.has(splitWords(field).at(-1) ?? "") || values.some((value) => typeof value === "boolean");
  if (!selects) return [];
  const choices = unique(values.map((value) => JSON.stringify(value))).sort();
  return [choices.length <= BAR.choices && choices.every(isPlain) ? `${path} in [${choices.join(",")}]` : undefined];
}
