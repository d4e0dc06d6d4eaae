import { isJsonObject, type Json } from "#core/contract/json.ts";

/** A query string or a form. A name that is repeated keeps its values in order. */
export type Fields = Record<string, string | string[]>;

export function parseFields(encoded: string): Fields {
  const fields = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(`?${encoded}`)) {
    const values = fields.get(name) ?? [];
    values.push(value);
    fields.set(name, values);
  }
  return Object.fromEntries([...fields].map(([name, values]) => [name, values.length > 1 ? values : values.join()]));
}

/** The member at a path of keys, if there is one. */
export function memberAt(value: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce((at, key) => (isJsonObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), value);
}

/** The strings at a path. Servers disagree on which of a repeated field counts, so callers weigh them all. */
export const stringsAt = (value: Json | undefined, ...keys: string[]): string[] =>
  [memberAt(value, ...keys)].flat().filter((item) => typeof item === "string");

/** Decodes as servers do: an escape that is not valid stays as it is. */
export const percentDecode = (text: string): string =>
  new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? "";
