import { unique } from "#core/contract/group.ts";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { needsRoute } from "./routes.ts";
import { choiceCondition, selects, textCondition } from "./scalars.ts";
import { quote } from "./shapes.ts";
import { isPlain, type Stop } from "./stops.ts";

/** Objects and lists each count as a level. */
const MAX_DEPTH = 8;

/**
 * Conditions that hold a call to the fields that were seen, and its switches and names to the values that they had. The
 * classifier cannot know every API's word for "delete", so nothing new gets through. Absent if that cannot be said.
 */
export function argumentConditions(stops: Stop[]): string[] | undefined {
  // A command's own text is in its rule, and a push has no fields of the agent's choosing but its options.
  if (stops.some(({ effect }) => effect.shell)) return [];
  const all = stops.map(({ args }) => args);
  if (stops.some(({ effect }) => effect.git)) return [knownFields("args", all)];
  const isRequest = stops.some(({ proposal }) => proposal.protocol !== "mcp" && proposal.protocol !== "model");
  // A route has the method and the path. A target that is a URL has the query too.
  const boundElsewhere = stops.some(needsRoute) ? ["method", "path"] : ["method", "path", "query"];
  const conditions = objectConditions("args", all, 1, isRequest ? boundElsewhere : []);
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

/** A value keeps to the types that were seen, so that no structure can take the place of a free text or number. */
function valueConditions(path: string, field: string, values: Json[], depth: number): (string | undefined)[] {
  const objects = values.filter(isJsonObject);
  const lists = values.filter((value) => Array.isArray(value));
  const scalars = values.filter((value) => !isJsonObject(value) && !Array.isArray(value));
  if (depth >= MAX_DEPTH && scalars.length < values.length) return [undefined];
  const alternatives = [
    ...(objects.length > 0 ? [[`type(${path}) == map`, ...objectConditions(path, objects, depth + 1)]] : []),
    ...(lists.length > 0 ? [[listCondition(path, field, lists.flat(), depth + 1)]] : []),
    ...scalarConditions(path, field, scalars).map((condition) => [condition]),
  ];
  if (alternatives.length === 1) return alternatives.flat();
  const isSaid = alternatives.flat().every((condition) => condition !== undefined);
  return [isSaid ? `(${alternatives.map((all) => all.join(" && ")).join(" || ")})` : undefined];
}

function listCondition(path: string, field: string, items: Json[], depth: number): string | undefined {
  if (items.length === 0) return `${path} == []`;
  const item = `item${depth}`;
  const conditions = valueConditions(item, field, items, depth);
  if (conditions.includes(undefined)) return undefined;
  return `type(${path}) == list && ${path}.all(${item}, ${conditions.join(" && ")})`;
}

/** One alternative for each type among the values. */
function scalarConditions(path: string, field: string, values: Json[]): (string | undefined)[] {
  const isChoice = (value: Json): boolean => selects(field) || value === null || typeof value === "boolean";
  const choices = values.filter(isChoice);
  const data = values.filter((value) => !isChoice(value));
  const texts = data.filter((value) => typeof value === "string");
  return [
    ...(choices.length > 0 ? [choiceCondition(path, choices)] : []),
    ...(texts.length > 0 ? [textCondition(path, texts)] : []),
    ...(texts.length < data.length ? [`type(${path}) in [int, double]`] : []),
  ];
}
