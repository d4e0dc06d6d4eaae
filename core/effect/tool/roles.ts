import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type Json, type JsonObject, type TextField, textFields, textsIn } from "#core/contract/json.ts";
import { recently } from "#core/contract/memo.ts";
import { LEXICON } from "#core/knowledge/lexicon.ts";
import type { ToolDeclaration } from "#crds/policy.ts";
import { splitWords } from "./verbs.ts";

const normalizeName = recently((name) => splitWords(name).join(""));

export type ArgumentRole = keyof typeof LEXICON.arguments;
export type Argument = { name: string; value: Json };

/** Effects that an argument spells out in a language of its own, and the arguments that they were read from. */
export interface Embedded {
  effects: Effect[];
  from: Argument[];
}

/** A call's arguments by the part that each plays, whatever the tool calls it. Policy's word comes first. */
export class Arguments {
  readonly #entries: (Argument & { alias: string })[];
  readonly #declared: Partial<Record<ArgumentRole, string>>;

  constructor(all: JsonObject, declared: ToolDeclaration["arguments"] = {}) {
    this.#entries = Object.keys(all)
      .map((name) => ({ name, value: all[name] as Json, alias: normalizeName(name) }))
      .filter(({ value }) => value !== null && value !== "");
    this.#declared = declared;
  }

  isDeclared(role: ArgumentRole): boolean {
    return this.#declared[role] !== undefined;
  }

  as(role: ArgumentRole): Argument[] {
    const declared = this.#declared[role];
    return this.#entries.filter(({ name, alias }) =>
      declared ? name === declared : LEXICON.arguments[role].has(alias),
    );
  }

  has(role: ArgumentRole): boolean {
    return this.as(role).length > 0;
  }

  /** The texts in a role, from plain values, lists and objects alike. */
  texts(role: ArgumentRole): string[] {
    return this.as(role).flatMap(({ value }) => textsIn(value));
  }

  named(alias: RegExp): Argument[] {
    return this.#entries.filter((entry) => alias.test(entry.alias));
  }

  /** Everything but the given arguments. */
  textFieldsWithout(taken: Argument[]): TextField[] {
    const names = new Set(taken.map(({ name }) => name));
    const fields: TextField[] = [];
    for (const { name, value } of this.#entries) if (!names.has(name)) textFields(value, name, fields);
    return fields;
  }
}

/** The values that a schema allows for the arguments that pick an operation. */
export function operationChoices(inputSchema: JsonObject | undefined): string[] {
  const properties = isJsonObject(inputSchema?.properties) ? inputSchema.properties : {};
  return new Arguments(properties)
    .as("operation")
    .flatMap(({ value }) => (isJsonObject(value) && Array.isArray(value.enum) ? value.enum : []))
    .filter((choice) => typeof choice === "string");
}
