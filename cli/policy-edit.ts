import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, isSeq, parseAllDocuments, type YAMLMap, type YAMLSeq } from "yaml";
import type { Patch } from "#core/audit/suggest.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { POLICIES } from "#crds/names.ts";
import { jsonText } from "./json.ts";
import { yamlText } from "./yaml.ts";

// Changes are spliced into the text. Printing the parsed document again would keep comments, but not the layout.

type Named = { name?: string; server?: string };
type Spec = Record<string, Named[] | null | undefined>;

export interface PolicyName {
  namespace: string;
  name: string;
}

/** The text with the patch made in that policy. Absent if it does not hold the policy. Throws `InvalidInput`. */
export function patchPolicyText(original: string, policy: PolicyName, patch: Patch): string | undefined {
  const lineBreak = /\r\n?/.exec(original)?.[0] ?? "\n";
  let text = original.replace(/\r\n?/g, "\n");
  if (!findSpec(text, policy)) return undefined;
  // The file may be ahead of the cluster, so entries are found by name and not by the patch's index.
  const tested = patch.find(({ op }) => op === "test")?.value;
  for (const { op, path, value } of patch) {
    const [, , list = "", , field = ""] = path.split("/");
    if (op === "replace") text = setField(text, policy, list, String(tested), field, value);
    if (op === "add") for (const entry of [value].flat()) text = addEntry(text, policy, list, entry as Named);
  }
  return text === original.replace(/\r\n?/g, "\n") ? original : text.replaceAll("\n", lineBreak);
}

function findSpec(text: string, { namespace, name }: PolicyName): { node: YAMLMap; value: Spec } | undefined {
  const found = parseAllDocuments(text, { merge: true }).flatMap((document) => {
    const items = document.get("items");
    const objects = document.errors.length > 0 ? [] : isSeq(items) ? items.items : [document.contents];
    return objects.filter(isMap).flatMap((object) => {
      const { kind, metadata, spec } = object.toJS(document);
      const isIt = kind === POLICIES.kind && metadata?.name === name && (metadata.namespace ?? namespace) === namespace;
      const node = object.get("spec", true);
      return isIt && isMap(node) ? { node: node as YAMLMap, value: structuredClone(spec) } : [];
    });
  });
  return found[0];
}

function addEntry(text: string, policy: PolicyName, list: string, entry: Named): string {
  const { node: spec, value } = findSpec(text, policy) ?? tooIntricate(list);
  const present = value[list] ?? [];
  if (present.some(({ name, server }) => name === entry.name && server === entry.server)) return text;
  return verified(withEntry(text, spec, list, entry), policy, list, { ...value, [list]: [...present, entry] });
}

function withEntry(text: string, spec: YAMLMap, list: string, entry: Named): string {
  const node: unknown = spec.get(list, true);
  if (isSeq(node)) return append(text, node, node.flow ? jsonText(entry) : yamlText([entry]));
  if (node === undefined)
    return append(text, spec, spec.flow ? `"${list}": ${jsonText([entry])}` : yamlText({ [list]: [entry] }));
  if (!isScalar(node) || !node.range) return tooIntricate(list);
  // A list that was left empty.
  const [start, end] = node.range;
  if (spec.flow || end > start) return splice(text, start, end, jsonText([entry]));
  return addLines(text, start, column(text, spec) + 2, yamlText([entry]));
}

function setField(text: string, policy: PolicyName, list: string, name: string, field: string, to: unknown): string {
  const { node: spec, value } = findSpec(text, policy) ?? tooIntricate(list);
  const entries = value[list] ?? [];
  const index = entries.findIndex((entry) => entry.name === name);
  if (index === -1) throw new InvalidInput(`spec.${list} has no entry named ${name}`);
  const node = spec.getIn([list, index, field], true);
  if (!isScalar(node) || !node.range || node.anchor) return tooIntricate(list);
  const expected = { ...value, [list]: entries.with(index, { ...entries[index], [field]: to }) };
  return verified(splice(text, node.range[0], node.range[1], jsonText(to)), policy, list, expected);
}

function append(text: string, collection: YAMLMap | YAMLSeq, addition: string): string {
  if (collection.anchor) return tooIntricate(`&${collection.anchor}`);
  const isEmpty = collection.items.length === 0;
  const end = isEmpty ? (collection.range?.[0] ?? 0) + 1 : lastItemEnd(collection);
  if (collection.flow) return splice(text, end, end, isEmpty ? addition : `, ${addition}`);
  return addLines(text, end - 1, column(text, collection), addition);
}

/** Where the last value ends, before any comment that follows it. */
function lastItemEnd(collection: YAMLMap | YAMLSeq): number {
  const last = isMap(collection) ? collection.items.at(-1)?.value : collection.items.at(-1);
  if ((isMap(last) || isSeq(last)) && !last.flow) return lastItemEnd(last);
  return (isNode(last) ? last : collection).range?.[1] ?? 0;
}

function column(text: string, { range }: YAMLMap | YAMLSeq): number {
  const start = range?.[0] ?? 0;
  return start - text.lastIndexOf("\n", start) - 1;
}

/** Puts indented lines below the line that holds `offset`. */
function addLines(text: string, offset: number, indent: number, lines: string): string {
  const lineEnd = `${text}\n`.indexOf("\n", offset);
  return splice(text, lineEnd, lineEnd, `\n${lines}`.replaceAll("\n", `\n${" ".repeat(indent)}`));
}

const splice = (text: string, start: number, end: number, insert: string): string =>
  text.slice(0, start) + insert + text.slice(end);

function verified(text: string, policy: PolicyName, list: string, expected: Spec): string {
  return isDeepStrictEqual(findSpec(text, policy)?.value, JSON.parse(JSON.stringify(expected)))
    ? text
    : tooIntricate(list);
}

function tooIntricate(place: string): never {
  throw new InvalidInput(
    `${place} cannot be edited safely, as when it is shared through an anchor: apply the patch by hand`,
  );
}
