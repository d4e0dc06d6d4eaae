import { asParent, isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";

/** Takes a text in a JSON value, with the key that it stands under and its whole path. */
export type Rewrite = (text: string, name: string, path: string) => string;

/** Whether a list's items from this one on are of no use to the caller. They are not read, and become null. */
export type IsSpare = (items: Json[], index: number) => boolean;

interface Walk {
  rewrite: Rewrite;
  isSpare?: IsSpare;
}

/**
 * The value with every key, string and number rewritten. What stays the same is not copied. Paths are made of rewritten
 * keys, so they hold no secret.
 */
export const rewriteTexts = (value: Json, rewrite: Rewrite, isSpare?: IsSpare): Json =>
  rewriteValue(value, { rewrite, isSpare }, "", "");

function rewriteValue(value: Json, walk: Walk, name: string, path: string): Json {
  if (value === null || typeof value === "boolean") return value;
  if (Array.isArray(value)) return rewriteItems(value, walk, name, asParent(path));
  if (isJsonObject(value)) return rewriteMembers(value, walk, asParent(path));
  const text = String(value);
  const rewritten = walk.rewrite(text, name, path);
  return rewritten === text ? value : rewritten;
}

function rewriteItems(items: Json[], walk: Walk, name: string, path: string): Json[] {
  let copy: Json[] | undefined;
  for (let index = 0; index < items.length; index++) {
    if (walk.isSpare?.(items, index)) return (copy ?? [...items]).fill(null, index);
    const item = items[index] as Json;
    const rewritten = rewriteValue(item, walk, name, `${path}[${index}]`);
    if (rewritten === item) continue;
    copy ??= [...items];
    copy[index] = rewritten;
  }
  return copy ?? items;
}

function rewriteMembers(object: JsonObject, walk: Walk, path: string): JsonObject {
  const keys = Object.keys(object);
  const parent = path && `${path}.`;
  let copy: JsonObject | undefined;
  let renamed: { taken: Set<string>; names: Map<string, string> } | undefined;
  let members = 0;
  for (const key of keys) {
    const item = object[key];
    if (item === undefined) continue;
    let shown = walk.rewrite(key, "", path);
    if (shown !== key) {
      // Two keys may be rewritten alike, and neither member may vanish.
      renamed ??= { taken: new Set(keys), names: new Map() };
      if (renamed.taken.has(shown)) shown += ` ${members}`;
      renamed.taken.add(shown);
      renamed.names.set(key, shown);
    }
    members++;
    // Kubernetes and many APIs spell a variable as {name, value}.
    const name = key === "value" && typeof object.name === "string" ? object.name : key;
    const rewritten = rewriteValue(item, walk, nameIn(name), parent + shown);
    if (rewritten === item) continue;
    copy ??= { ...object };
    copy[key] = rewritten;
  }
  const result = copy ?? object;
  if (!renamed) return result;
  const { names } = renamed;
  return Object.fromEntries(Object.entries(result).map(([key, item]) => [names.get(key) ?? key, item]));
}

/** The end of a key or a path, which is what says what its value is. */
export const nameIn = (key: string): string => (key.length > 64 ? key.slice(-64) : key);

/** Calls `visit` with every key, string and number of a value, and the key that each stands under. */
export function visitTexts(value: Json, visit: (text: string, name: string, path: string) => void): void {
  rewriteTexts(value, (text, name, path) => {
    visit(text, name, path);
    return text;
  });
}
