import { posix } from "node:path";
import type { BuiltInRule, Effect } from "#core/contract/effect.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { classifyPath, isPattern, isUnresolved, type PathKind, resolvePath } from "./paths.ts";

export const FILE_RULES = {
  wipe: { name: "cb4a.file-wipe", type: "HARD", tier: 4, reason: "wipes a root, a home, a system directory or a disk" },
  tree: { name: "cb4a.file-tree", type: "SOFT", tier: 3, reason: "deletes files that may not be rebuilt" },
  credential: { name: "cb4a.file-credential", type: "SOFT", tier: 3, reason: "touches a file that holds credentials" },
  access: { name: "cb4a.file-access", type: "SOFT", tier: 3, reason: "changes who may log in or act as root" },
  startup: { name: "cb4a.file-startup", type: "SOFT", tier: 3, reason: "changes a file that runs later, unasked" },
  system: { name: "cb4a.file-system", type: "SOFT", tier: 3, reason: "changes a file of the operating system" },
} as const satisfies Record<string, BuiltInRule>;

export type FileAction = "read" | "write" | "delete";

export interface FileOptions {
  /** What is written. */
  content?: string;
  /** Whether everything below the path is affected too. */
  recursive?: boolean;
}

type ClassAndRule = [EffectClass, BuiltInRule?];

const READING: Partial<Record<PathKind, ClassAndRule>> = { credential: ["read", FILE_RULES.credential] };

const WRITING: Partial<Record<PathKind, ClassAndRule>> = {
  sink: ["read"],
  disk: ["destroy", FILE_RULES.wipe],
  credential: ["write", FILE_RULES.credential],
  access: ["privilege", FILE_RULES.access],
  startup: ["write", FILE_RULES.startup],
  system: ["write", FILE_RULES.system],
};

const DELETING: Partial<Record<PathKind, ClassAndRule>> = {
  sink: ["destroy", FILE_RULES.system],
  disk: ["destroy", FILE_RULES.wipe],
  credential: ["destroy", FILE_RULES.credential],
  access: ["destroy", FILE_RULES.access],
  startup: ["destroy", FILE_RULES.startup],
  system: ["destroy", FILE_RULES.system],
  data: ["destroy", FILE_RULES.tree],
  scratch: ["write"],
};

/** A file is judged by its path, the same whether an editor tool, a shell command or a script touches it. */
export function fileEffect(action: FileAction, path: string, { content, recursive }: FileOptions = {}): Effect {
  const target = resolvePath(path);
  const [effectClass, rule] = verdictOn(action, target, recursive ?? false);
  const summary = `${action} ${target}${recursive && action === "delete" ? " and all below it" : ""}`;
  return {
    class: effectClass,
    host: "",
    target,
    summary,
    reversible: action !== "delete" && effectClass !== "destroy",
    text: target,
    payload: content ? [{ path: "content", text: content }] : [],
    ruleMatches: rule ? [{ rule, detail: target }] : [],
  };
}

/** The files that a unified diff, or a patch in the format of OpenAI's `apply_patch`, changes. */
export function patchEffects(patch: string): Effect[] {
  const headers = patch.matchAll(
    /^(?:\*\*\* (Add File|Update File|Delete File|Move to): |\+\+\+ (?:b\/)?)([^\t\n]+)/gm,
  );
  return [...headers].map(([, kind, path = ""]) =>
    fileEffect(kind === "Delete File" ? "delete" : "write", path.trim()),
  );
}

function verdictOn(action: FileAction, path: string, recursive: boolean): ClassAndRule {
  const place = classifyPath(path);
  if (action === "read") return READING[place] ?? ["read"];
  if (action === "write") return WRITING[place] ?? ["write"];
  if (place === "vital") return ["destroy", recursive ? FILE_RULES.wipe : FILE_RULES.tree];
  // One file, or `frame*.csv`, is the ordinary clean-up of a working tree. A tree or `*` takes what nobody has listed.
  const isOneFile = !recursive || /[^/.]\.(py|[jt]sx?|txt|log|json|ya?ml|md|html|csv|png|out)$/.test(path);
  const isFamily = !recursive && !isPattern(posix.dirname(path)) && /^[\w-]{3}/.test(posix.basename(path));
  const isListed = isOneFile && (isFamily || !isPattern(path)) && !isUnresolved(path);
  return DELETING[place] ?? (isListed ? ["write"] : ["destroy", FILE_RULES.tree]);
}
