import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { redactJson } from "#core/detect/redact.ts";

/** What the server writes by itself, and kubectl's copy of the whole object. */
const BOOKKEEPING = new Set([
  ...["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"].map((key) => `metadata.${key}`),
  "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
]);

export interface Diff {
  /** `- path: value` and `+ path: value`, redacted. */
  lines: string[];
  /** Whether redaction hides a change. */
  hidesChange: boolean;
}

/** Redacts first, while each value still stands beside the name that may give it away. */
export function diffObjects(before: JsonObject, after: JsonObject): Diff {
  const shown = changedFields(redactJson(before).value, redactJson(after).value);
  return { lines: shown.flat(), hidesChange: changedFields(before, after).length > shown.length };
}

function changedFields(before: Json, after: Json): string[][] {
  const [old, now] = [leaves(before), leaves(after)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((path) => old.get(path) !== now.get(path))
    .map((path) => changedLines(path, old.get(path)?.split("\n") ?? [], now.get(path)?.split("\n") ?? []));
}

/** A value may be a whole file. The lines with which both versions begin and end are left out. */
function changedLines(path: string, old: string[], now: string[]): string[] {
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const marked = (sign: string, lines: string[]): string[] =>
    lines.slice(head, lines.length - tail).map((line) => `${sign} ${path}: ${line}`);
  return [...marked("-", old), ...marked("+", now)];
}

function leaves(value: Json, path = "", found = new Map<string, string>()): Map<string, string> {
  if (BOOKKEEPING.has(path)) return found;
  const members = membersOf(value, path);
  for (const [place, member] of members) leaves(member, place, found);
  // An empty object can mean much, as an empty selector does.
  if (members.length === 0 && path) found.set(path, typeof value === "string" ? value : stringifyJson(value));
  return found;
}

/** Items go by their names where all have their own, so that a new container does not shift the others. */
function membersOf(value: Json, path: string): [string, Json][] {
  if (isJsonObject(value))
    return Object.entries(value).map(([key, member]) => [path ? `${path}.${escaped(key)}` : escaped(key), member]);
  if (!Array.isArray(value)) return [];
  const names = value.flatMap((item) => (isJsonObject(item) && typeof item.name === "string" ? item.name : []));
  const areNamed = new Set(names).size === value.length;
  return value.map((item, index) => [`${path}[${areNamed ? escaped(names[index] as string) : index}]`, item]);
}

const escaped = (key: string): string => JSON.stringify(key).slice(1, -1);
