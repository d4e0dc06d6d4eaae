import type { ErrorObject } from "ajv";
import { InvalidInput } from "#core/contract/errors.ts";
import { ExactNumber, isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { readSchema, type Schema, UnreadableSchema } from "./schema.ts";

export interface ValidatedCall extends Proposal {
  /** True where the schema could not be used, so that the arguments are as they were given. */
  unreadableSchema?: boolean;
}

/** The call with its arguments as the tool will see them: valid by its schema, and with its defaults. Throws `InvalidInput`. */
export function validateCall(call: Proposal): ValidatedCall {
  const { tool, arguments: given } = call;
  if (!given || !tool.inputSchema) return call;
  try {
    return { ...call, arguments: complete(given, readSchema(tool.inputSchema), tool.name) as JsonObject };
  } catch (error) {
    if (!(error instanceof UnreadableSchema)) throw error;
    return { ...call, unreadableSchema: true };
  }
}

function complete(given: Json, schema: Schema, toolName: string): Json {
  const completed = rounded(given);
  if (schema.errors(completed, "withDefaults").length === 0) return withDefaults(given, completed, new Set());
  const errors = schema.errors(rounded(given), "asGiven");
  if (errors.length === 0) return withValidDefaults(given, schema);
  throw new InvalidInput(`invalid arguments for ${toolName}: ${errors.map(describe).join("; ")}`);
}

/** For valid arguments whose schema rejects some of its own defaults, as in `{type: "string", default: null}`. */
function withValidDefaults(given: Json, schema: Schema): Json {
  const completed = rounded(given);
  const errors = schema.errors(completed, "withDefaultsAndAllErrors");
  const kept = withDefaults(given, completed, new Set(errors.flatMap(({ instancePath }) => withParents(instancePath))));
  return schema.errors(rounded(kept), "asGiven").length === 0 ? kept : given;
}

const withParents = (pointer: string): string[] =>
  pointer.split("/").map((_, index, keys) => keys.slice(0, index + 1).join("/"));

/** A copy for the validator, which fills in defaults in place, and knows no exact numbers. */
function rounded(value: Json): Json {
  if (Array.isArray(value)) return value.map(rounded);
  if (!isJsonObject(value)) return value instanceof ExactNumber ? value.toJSON() : value;
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = rounded(copy[key] as Json);
  return copy;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const place = `arguments${instancePath.replaceAll("/", ".")}`;
  if (params.additionalProperty) return `${place}.${params.additionalProperty} is an unknown field`;
  return `${place} ${message}${params.allowedValues ? ` (${params.allowedValues.join(", ")})` : ""}`;
}

/**
 * The validator works on a copy in which exact numbers are rounded, so only what it added is taken from it. `rejected`
 * holds the JSON Pointers at which nothing is to be added.
 */
function withDefaults(given: Json, completed: Json, rejected: Set<string>, pointer = ""): Json {
  const at = (key: string | number): string =>
    rejected.size === 0 ? "" : `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
  if (Array.isArray(given) && Array.isArray(completed)) {
    const end = completed.findIndex((_, index) => index >= given.length && rejected.has(at(index)));
    return completed
      .slice(0, end === -1 ? undefined : end)
      .map((item, index) =>
        index < given.length ? withDefaults(given[index] as Json, item, rejected, at(index)) : item,
      );
  }
  if (!isJsonObject(given) || !isJsonObject(completed)) return given;
  for (const [key, item] of Object.entries(completed)) {
    if (Object.hasOwn(given, key)) completed[key] = withDefaults(given[key] as Json, item as Json, rejected, at(key));
    else if (rejected.has(at(key))) delete completed[key];
  }
  return completed;
}
