import { isJsonObject, type Json } from "#core/contract/json.ts";

/** Takes a text in a JSON value, with the key that it stands under and its whole path. */
export type Rewrite = (text: string, name: string, path: string) => string;

/** A copy with every key, string and number rewritten. Paths are made of rewritten keys, so they hold no secret. */
export function rewriteTexts(value: Json, rewrite: Rewrite, name = "", path = ""): Json {
  if (value === null || typeof value === "boolean") return value;
  if (Array.isArray(value)) return value.map((item, index) => rewriteTexts(item, rewrite, name, `${path}[${index}]`));
  if (!isJsonObject(value)) {
    const text = String(value);
    const rewritten = rewrite(text, name, path);
    return rewritten === text ? value : rewritten;
  }
  const members = new Map<string, Json>();
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined) continue;
    let shown = rewrite(key, "", path);
    // Two keys may be rewritten alike, and neither member may vanish.
    if (shown !== key && (members.has(shown) || Object.hasOwn(value, shown))) shown += ` ${members.size}`;
    // Kubernetes and many APIs spell a variable as {name, value}.
    const itemName = key === "value" && typeof value.name === "string" ? value.name : key;
    members.set(shown, rewriteTexts(item, rewrite, itemName.slice(-64), path ? `${path}.${shown}` : shown));
  }
  return Object.fromEntries(members);
}

/** Calls `visit` with every key, string and number of a value, and the key that each stands under. */
export function visitTexts(value: Json, visit: (text: string, name: string, path: string) => void): void {
  rewriteTexts(value, (text, name, path) => {
    visit(text, name, path);
    return text;
  });
}
