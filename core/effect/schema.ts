import { _, Ajv, type CodeKeywordDefinition, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import type { Json, JsonObject } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";

/** References are the only way for a schema to do more work than its size suggests. */
const REFERENCE_KEYWORDS = ["$ref", "$dynamicRef", "$recursiveRef"];
const REFERENCES = { base: 10_000, forEachValue: 50 };
/** For a schema that keeps within that count, and makes each step costly instead. */
const MAX_VALIDATION_MS = 1000;

const MODES = {
  asGiven: {},
  withDefaults: { useDefaults: true },
  withDefaultsAndAllErrors: { useDefaults: true, allErrors: true },
} satisfies Record<string, Options>;
type Mode = keyof typeof MODES;

/** The schema does not compile, or validating with it loops or takes too long. */
export class UnreadableSchema extends Error {}

/** A server's JSON Schema, which may be wrong or hostile. */
export class Schema {
  readonly #text: string;
  readonly #validators = new Map<Mode, ValidateFunction | undefined>();
  #referencesLeft = 0;
  #deadline = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** Empty for a valid value. Defaults are filled in in place. Throws `UnreadableSchema`. */
  errors(value: Json, mode: Mode): ErrorObject[] {
    if (!this.#validators.has(mode)) this.#validators.set(mode, this.#compile(mode));
    const validate = this.#validators.get(mode);
    if (!validate) throw new UnreadableSchema("the schema does not compile");
    this.#referencesLeft = REFERENCES.base + REFERENCES.forEachValue * countValues(value);
    this.#deadline = performance.now() + MAX_VALIDATION_MS;
    try {
      const errors = validate(value) ? [] : (validate.errors ?? []);
      // The validator is cached, and must not keep a call's errors alive.
      validate.errors = null;
      return errors;
    } catch (cause) {
      throw new UnreadableSchema("validating with the schema does not end", { cause });
    }
  }

  #compile(mode: Mode): ValidateFunction | undefined {
    const { $schema, $async, ...schema } = JSON.parse(this.#text);
    const options = { ...OPTIONS, ...MODES[mode] };
    // MCP's default dialect is 2020-12. An instance keeps all that it compiles, so each schema gets its own.
    const ajv = String($schema).includes("/draft-0") ? new Ajv(options) : new Ajv2020(options);
    // Its cost is quadratic, and it says nothing about a call's effect.
    ajv.removeKeyword("uniqueItems");
    for (const keyword of REFERENCE_KEYWORDS) callBefore(ajv, keyword, this.#countReference);
    try {
      return ajv.compile(schema);
    } catch {
      return undefined;
    }
  }

  readonly #countReference = (): void => {
    if (--this.#referencesLeft < 0 || performance.now() > this.#deadline) throw new RangeError("too much work");
  };
}

const schemas = new LRUCache<string, Schema>({ max: 500 });

export const readSchema = remembered((definition: JsonObject): Schema => {
  const text = JSON.stringify(definition);
  const schema = schemas.get(text) ?? new Schema(text);
  schemas.set(text, schema);
  return schema;
});

const OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  // Copying a definition to each place that refers to it makes compiling quadratic.
  inlineRefs: false,
  logger: false,
  code: { regExp: Object.assign(linearRegExp, { code: "linearRegExp" }) },
};

/** A server's pattern runs on RE2. One that needs backtracking is left for the server itself to enforce. */
function linearRegExp(source: string): { test(text: string): boolean } {
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    return Object.assign(Object.create(null), { test: (text: string) => pattern.test(text), toString: () => source });
  } catch {
    return Object.assign(Object.create(null), { test: () => true, toString: () => source });
  }
}

/** Makes the generated validator call `hook` each time that it applies the keyword. */
function callBefore(ajv: Ajv | Ajv2020, keyword: string, hook: () => void): void {
  const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
  if (!definition) return;
  ajv.removeKeyword(keyword).addKeyword({
    ...definition,
    code(context, ruleType) {
      context.gen.code(_`${context.gen.scopeValue("keyword", { ref: hook })}()`);
      definition.code(context, ruleType);
    },
  });
}

function countValues(value: Json | undefined): number {
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce((sum: number, item) => sum + countValues(item), 1);
}
