import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellQuote } from "#core/contract/text.ts";
import { CLI, execute, ROOT, succeeding } from "./programs.ts";
import type { World } from "./world.ts";

/** A page's shell blocks, to be run one after another against a world, in a folder of their own. */
export async function openGuide({ site }: World, page: string) {
  const text = await readFile(join(ROOT, page), "utf8");
  const blocks = [...text.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
  const cwd = join(site.folder, "guide");
  const bin = join(cwd, "bin");
  await mkdir(bin, { recursive: true });
  await symlink(join(ROOT, "charts"), join(cwd, "charts"));
  const scripts = {
    kubectl: `exec ${shellQuote(site.tools.kubectl)} "$@"`,
    "kubectl-cb4a": `exec ${CLI.map(shellQuote).join(" ")} "$@"`,
    // The world has the chart already, and no kubelet that `--wait` could wait for.
    helm: `[ "$1" = install ] && shift && exec ${shellQuote(site.tools.helm)} template --kube-version 1.34.0 "$@"`,
  };
  for (const [name, script] of Object.entries(scripts))
    await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: cwd, KUBECONFIG: site.plane.kubeconfig };
  return {
    /** Those that have not been run. */
    blocks,
    /** Runs the next block, and gives all that it printed. */
    next: (variables = {}) =>
      succeeding(execute(["bash", "-euc", `exec 2>&1\n${blocks.shift()}`], { cwd, env: { ...env, ...variables } })),
  };
}
