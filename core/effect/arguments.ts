import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { InvalidInput } from "#core/contract/errors.ts";
import { ExactNumber, isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";
import type { Proposal, Tool } from "#core/contract/proposal.ts";

/** A server's pattern runs on RE2. One that needs backtracking is left for the server itself to enforce. */
function linearRegExp(source: string): { test(text: string): boolean } {
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    return Object.assign(Object.create(null), { test: (text: string) => pattern.test(text), toString: () => source });
  } catch {
    return Object.assign(Object.create(null), { test: () => true, toString: () => source });
  }
}

const OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  useDefaults: true,
  ownProperties: true,
  logger: false,
  code: { regExp: Object.assign(linearRegExp, { code: "linearRegExp" }) },
};

const validators = new LRUCache<string, { validate?: ValidateFunction }>({ max: 500 });

/** Absent where the schema cannot be compiled. */
const validatorOf = remembered((schema: JsonObject): ValidateFunction | undefined => {
  const text = JSON.stringify(schema);
  const entry = validators.get(text) ?? { validate: compile(JSON.parse(text)) };
  validators.set(text, entry);
  return entry.validate;
});

function compile({ $schema, $async, ...schema }: Record<string, unknown>): ValidateFunction | undefined {
  // MCP's default dialect is 2020-12. An instance keeps all that it compiles, so each schema gets its own.
  const ajv = String($schema).includes("/draft-0") ? new Ajv(OPTIONS) : new Ajv2020(OPTIONS);
  // Its cost is quadratic, and it says nothing about a call's effect.
  ajv.removeKeyword("uniqueItems");
  try {
    return ajv.compile(schema);
  } catch {
    return undefined;
  }
}

export const hasUnreadableSchema = ({ inputSchema }: Tool): boolean =>
  inputSchema !== undefined && validatorOf(inputSchema) === undefined;

/** The arguments as the tool will see them: valid by its schema, and with its defaults. Throws `InvalidInput`. */
export function resolveArguments({ tool, arguments: given }: Proposal): JsonObject | undefined {
  const validate = given && tool.inputSchema && validatorOf(tool.inputSchema);
  if (!given || !validate) return given;
  const completed = rounded(given);
  if (!validate(completed)) {
    throw new InvalidInput(`invalid arguments for ${tool.name}: ${(validate.errors ?? []).map(describe).join("; ")}`);
  }
  return withDefaults(given, completed) as JsonObject;
}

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

/** The validator works on a copy in which exact numbers are rounded, so only what it added is taken from it. */
function withDefaults(given: Json, completed: Json): Json {
  if (Array.isArray(given) && Array.isArray(completed)) {
    return completed.map((item, index) => (index < given.length ? withDefaults(given[index] as Json, item) : item));
  }
  if (!isJsonObject(given) || !isJsonObject(completed)) return given;
  for (const key of Object.keys(given)) completed[key] = withDefaults(given[key] as Json, completed[key] as Json);
  return completed;
}
