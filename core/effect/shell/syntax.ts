import { forEachChild, type SyntaxNode } from "unbash";

function descendants(node: SyntaxNode, found: SyntaxNode[] = []): SyntaxNode[] {
  found.push(node);
  forEachChild(node, (child) => descendants(child, found));
  return found;
}

/** Whether a function's body starts processes side by side, through a pipe or in the background. */
export const spawns = (body: SyntaxNode): boolean =>
  descendants(body).some((node) => node.type === "Pipeline" || (node.type === "Statement" && node.background));

/** The variables that a body may change. `cd` changes `PWD`. */
export function assignedIn(body: SyntaxNode): string[] {
  const names = descendants(body).flatMap((node) => {
    if (node.type === "Assignment") return node.name;
    return node.type === "Command" && /^(cd|pushd|popd)$/.test(node.name?.value ?? "") ? "PWD" : [];
  });
  return [...new Set(names)];
}

/** Roughly how deeply `$(` nests. The parser reads the rest again at each level, so this is asked before it runs. */
export function substitutionDepth(source: string): number {
  let [depth, deepest] = [0, 0];
  for (const [mark] of source.matchAll(/[$<>]\(|\)/g)) {
    depth = Math.max(0, depth + (mark === ")" ? -1 : 1));
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}
