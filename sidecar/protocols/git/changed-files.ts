import type { GitObject } from "./pack.ts";
import { type TreeEntry, treeEntries } from "./push.ts";

/** A small pack can name one tree a great many times. */
const MAX_ENTRIES = 100_000;
const MAX_DEPTH = 32;
const MAX_NAME_LENGTH = 255;

/** `written` is added or changed, where the pack does not hold the earlier tree. */
type Change = "added" | "changed" | "deleted" | "written";
/** A folder's entries by name. Absent where the pack does not hold its tree. */
type Folder = Map<string, TreeEntry> | undefined;

export type PackedObjects = Map<string, Exclude<GitObject, { type: "addition" }>>;

/** Compares the trees of commits, as far as a pack holds them. */
export class ChangedFiles {
  /** What happens to each path, in the order of the comparisons. */
  readonly changes = new Map<string, Set<Change>>();
  /** False once there may be a change that is not listed. */
  complete = true;
  readonly #objects: PackedObjects;
  #entries = 0;

  constructor(objects: PackedObjects) {
    this.#objects = objects;
  }

  /** `before` is null for a first commit, and absent where the parent is not in the pack. */
  compare(before: string | null | undefined, after: string | null | undefined, path = "", depth = 0): void {
    if (before === after) return;
    const [old, now] = [this.#folder(before), depth < MAX_DEPTH ? this.#folder(after) : undefined];
    if (!old || !now) this.complete = false;
    if (!now || (!old && after === null)) {
      if (path) this.#note(path, after === null ? "deleted" : "written");
      return;
    }
    for (const name of new Set([...now.keys(), ...(old?.keys() ?? [])])) {
      const [was, is, place] = [old?.get(name), now.get(name), path + name.slice(0, MAX_NAME_LENGTH)];
      if (old) this.#compareEntries(was, is, place, depth);
      else if (is && this.#objects.has(is.id)) this.#written(is, place, depth);
    }
  }

  #compareEntries(was: TreeEntry | undefined, is: TreeEntry | undefined, path: string, depth: number): void {
    if (was?.id === is?.id && was?.mode === is?.mode) return;
    const treeOf = (entry?: TreeEntry): string | null => (entry && isFolder(entry) ? entry.id : null);
    this.compare(treeOf(was), treeOf(is), `${path}/`, depth + 1);
    const [wasFile, isFile] = [was && !isFolder(was), is && !isFolder(is)];
    if (isFile) this.#note(path, wasFile ? "changed" : "added");
    else if (wasFile) this.#note(path, "deleted");
  }

  /** Git sends only what the server lacks. */
  #written(entry: TreeEntry, path: string, depth: number): void {
    if (isFolder(entry)) this.compare(undefined, entry.id, `${path}/`, depth + 1);
    else this.#note(path, "written");
  }

  #folder(id: string | null | undefined): Folder {
    if (id === null) return new Map();
    const tree = id === undefined ? undefined : this.#objects.get(id);
    if (tree?.type !== "tree" || this.#entries > MAX_ENTRIES) return undefined;
    const entries = treeEntries(tree, tree.id.length / 2);
    this.#entries += entries.length;
    return new Map(entries.map((entry) => [entry.name, entry]));
  }

  #note(path: string, change: Change): void {
    this.changes.set(path, (this.changes.get(path) ?? new Set<Change>()).add(change));
  }
}

const isFolder = ({ mode }: TreeEntry): boolean => /^0*40000$/.test(mode);
