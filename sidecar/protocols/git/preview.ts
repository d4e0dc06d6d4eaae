import { count } from "#core/contract/text.ts";
import type { PreviewDraft } from "#core/decide/preview.ts";
import { isNoCommit, type Push } from "#core/effect/http/git.ts";
import { ChangedFiles, type PackedObjects } from "./changed-files.ts";
import { commitParents, packOf } from "./push.ts";

interface Commit {
  id: string;
  tree: string;
  parents: string[];
  subject: string;
}

/** A push's commits and files. `bytes` is its body, or the beginning of it if `truncated`. */
export function pushPreview(push: Push, bytes: Buffer, truncated: boolean): PreviewDraft | undefined {
  const tips = push.updates.map((update) => update.new).filter((id) => !isNoCommit(id));
  if (tips.length === 0) return undefined;
  const pack = packOf(push, bytes, truncated);
  const objects: PackedObjects = new Map(pack.objects.flatMap((one) => ("id" in one ? [[one.id, one]] : [])));
  const commits = commitsFrom(tips, objects);
  const files = new ChangedFiles(objects);
  for (const { tree, parents } of [...commits.values()].reverse()) {
    const [parent] = parents;
    files.compare(parent === undefined ? null : commits.get(parent)?.tree, tree);
  }

  const deltas = pack.objects.filter(({ type }) => type === "addition").length;
  const notes = [
    (truncated || !pack.complete) && "The push is too large to read whole.",
    "Commits that the server already has are not in the pack.",
    !files.complete && "The pack does not show all files: more may be changed, moved or deleted.",
    deltas > 0 && `It holds ${count(deltas, "unnamed change")} to files or folders that the server has.`,
  ];
  const paths = [...files.changes].map(([path, changes]) => `${[...changes].join(", ")} ${oneLine(path)}`);
  return {
    source: "Push",
    parts: [
      { label: "Commits", texts: [...commits.values()].map(({ id, subject }) => `${id.slice(0, 8)} ${subject}`) },
      { label: "Files", texts: paths },
    ],
    notes: notes.filter((note) => note !== false),
  };
}

/** A file's name must not pass for two files. */
const oneLine = (path: string): string => path.replaceAll("\n", "\\n");

/** The commits that the pushed refs lead to, the newest first. Any other in the pack changes no ref. */
function commitsFrom(tips: string[], objects: PackedObjects): Map<string, Commit> {
  const commits = new Map<string, Commit>();
  const reached = new Set(tips);
  for (const id of reached) {
    const object = objects.get(id);
    if (object?.type !== "commit" && object?.type !== "tag") continue;
    const text = object.data.toString();
    // A commit begins with its tree, and a tag with what it names.
    const named = /^(?:tree|object) ([0-9a-f]{40,64})\n/.exec(text)?.[1] ?? "";
    const parents = object.type === "tag" ? [named] : commitParents(object.data);
    for (const parent of parents) reached.add(parent);
    const subject = /\n\n(.*)/.exec(text)?.[1] ?? "";
    if (object.type === "commit") commits.set(id, { id, tree: named, parents, subject });
  }
  return commits;
}
