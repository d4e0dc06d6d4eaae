import { isJsonObject, type Json } from "#core/contract/json.ts";

/** Takes a text in a JSON value, with the key that it stands under and its whole path. */
export type Rewrite = (text: string, name: string, path: string) => string;

/**
 * The value with every key, string and number rewritten. What stays the same is not copied. Paths are made of rewritten
 * keys, so they hold no secret.
 */
export function rewriteTexts(value: Json, rewrite: Rewrite, name = "", path = ""): Json {
  if (value === null || typeof value === "boolean") return value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => rewriteTexts(item, rewrite, name, `${path}[${index}]`));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isJsonObject(value)) {
    const text = String(value);
    const rewritten = rewrite(text, name, path);
    return rewritten === text ? value : rewritten;
  }
  const members: [string, Json][] = [];
  let renamed: Set<string> | undefined;
  let changed = false;
  for (const key of Object.keys(value)) {
    const item = value[key];
    if (item === undefined) continue;
    let shown = rewrite(key, "", path);
    if (shown !== key) {
      // Two keys may be rewritten alike, and neither member may vanish.
      renamed ??= new Set(Object.keys(value));
      if (renamed.has(shown)) shown += ` ${members.length}`;
      renamed.add(shown);
    }
    // Kubernetes and many APIs spell a variable as {name, value}.
    const itemName = key === "value" && typeof value.name === "string" ? value.name : key;
    const rewritten = rewriteTexts(item, rewrite, itemName.slice(-64), path ? `${path}.${shown}` : shown);
    changed ||= shown !== key || rewritten !== item;
    members.push([shown, rewritten]);
  }
  return changed ? Object.fromEntries(members) : value;
}

/** Calls `visit` with every key, string and number of a value, and the key that each stands under. */
export function visitTexts(value: Json, visit: (text: string, name: string, path: string) => void): void {
  rewriteTexts(value, (text, name, path) => {
    visit(text, name, path);
    return text;
  });
}
