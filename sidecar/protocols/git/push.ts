import type { TextField } from "#core/contract/json.ts";
import { type Content, textIn } from "#core/effect/http/content.ts";
import { type Push, pushContent, type RefUpdate } from "#core/effect/http/git.ts";
import { type GitObject, idLength, type Pack, readPack } from "./pack.ts";

/** How much of a push's content, once expanded, is scanned. */
export const MAX_PUSH_SCAN_BYTES = 16 * 1024 * 1024;
/** Bounds the search for a fast-forward over all of a push's refs. Past it, the push counts as forced. */
const MAX_ANCESTRY_STEPS = 1_000_000;
const MAX_PATH_DEPTH = 16;
const MAX_PATH_LENGTH = 255;

/** What a push does and carries. `bytes` is its body, or the beginning of it if `truncated`. Throws `InvalidInput`. */
export function inspectPush(push: Push, bytes: Buffer, truncated: boolean): Content {
  const { objects, complete } = packOf(push, bytes, truncated);
  const content = pushContent(push, ancestry(objects));
  const unscanned = complete && !truncated ? {} : { unscanned: "the push is too large to read whole" };
  return {
    arguments: Object.assign(content.arguments, unscanned),
    attachments: pushedTexts(objects, idLength(hashOf(push))),
  };
}

const hashOf = ({ updates }: Push) => (updates[0]?.new.length === 64 ? "sha256" : "sha1");

export const packOf = (push: Push, bytes: Buffer, truncated: boolean): Pack =>
  readPack(bytes.subarray(push.packOffset), { hash: hashOf(push), truncated, budget: MAX_PUSH_SCAN_BYTES });

/** An update is a fast-forward if the pack's own commits lead from the new id back to the old one. */
function ancestry(objects: GitObject[]): (update: RefUpdate) => boolean {
  const parents = new Map(objects.flatMap((one) => (one.type === "commit" ? [[one.id, commitParents(one.data)]] : [])));
  let steps = 0;
  return (update) => {
    const reached = new Set([update.new]);
    for (const id of reached) {
      if (id === update.old) return true;
      for (const parent of parents.get(id) ?? []) {
        if (++steps > MAX_ANCESTRY_STEPS) return false;
        reached.add(parent);
      }
    }
    return false;
  };
}

/** Git counts only the `parent` lines that follow `tree` directly. One in a message is just text. */
export function commitParents(commit: Buffer): string[] {
  const text = commit.toString("latin1");
  const parent = /parent ([0-9a-f]{40,64})\n/y;
  parent.lastIndex = text.indexOf("\n") + 1;
  const found: string[] = [];
  for (let match = parent.exec(text); match; match = parent.exec(text)) found.push(match[1] as string);
  return found;
}

/** Each file under its path where the pack shows it, so that a finding says where to look. */
function pushedTexts(objects: GitObject[], idBytes: number): TextField[] {
  const entries = objects.flatMap((one) => (one.type === "tree" ? treeEntries(one, idBytes) : []));
  const places = new Map(entries.map((entry) => [entry.id, entry]));
  const texts = objects.flatMap((one): TextField[] => {
    if (one.type === "tree") return [];
    const path =
      one.type === "addition" ? "a changed file" : (pathOf(one.id, places) ?? `${one.type} ${one.id.slice(0, 8)}`);
    const text = textIn(one.data);
    return [{ path, text: one.type === "commit" || one.type === "tag" ? withoutAuthors(text) : text }];
  });
  const listing = [...new Set(entries.map(({ name }) => name))].join("\n");
  return [...texts, { path: "file names", text: listing }].filter(({ text }) => text !== "");
}

/** Every commit names its authors, which is no leak of personal data. The text stays, to be scanned for credentials. */
const withoutAuthors = (text: string): string => text.replace(/<([^<>@\s]{1,64})@/g, "<$1 at ");

export interface TreeEntry {
  id: string;
  mode: string;
  name: string;
  tree: string;
}

function pathOf(id: string, places: Map<string, TreeEntry>): string | undefined {
  const names: string[] = [];
  for (let at = places.get(id); at && names.length < MAX_PATH_DEPTH; at = places.get(at.tree))
    names.unshift(at.name.slice(-MAX_PATH_LENGTH));
  return names.join("/").slice(-MAX_PATH_LENGTH) || undefined;
}

/** A tree is a run of `mode name\0id`. */
export function treeEntries({ id, data: tree }: { id: string; data: Buffer }, idBytes: number): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let at = 0, end = tree.indexOf(0); end !== -1; end = tree.indexOf(0, at)) {
    const label = tree.toString("utf8", at, end);
    at = end + 1 + idBytes;
    const space = label.indexOf(" ");
    entries.push({
      id: tree.toString("hex", end + 1, at),
      mode: label.slice(0, space),
      name: label.slice(space + 1),
      tree: id,
    });
  }
  return entries;
}
