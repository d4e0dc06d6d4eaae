import { existsSync } from "node:fs";
import { build } from "esbuild";

const PROGRAMS = {
  sidecar: "sidecar/main.ts",
  operator: "operator/main.ts",
  "kubectl-cb4a": "cli/main.ts",
  trial: "trial/main.ts",
};

/** It loads a native library from its own folder. */
export const UNBUNDLED_PACKAGES = ["koffi"];

/** Bundled CommonJS libraries still call `require` for Node's own modules. */
const REQUIRE_SHIM =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** Each program is bundled alone, so that none loads code that only another needs. */
export async function bundle(outdir: string): Promise<void> {
  await Promise.all(
    Object.entries(PROGRAMS)
      .filter(([, entry]) => existsSync(entry))
      .map(([name, entry]) =>
        build({
          entryPoints: { [name]: entry },
          outdir,
          chunkNames: `${name}/[name]-[hash]`,
          bundle: true,
          splitting: true,
          format: "esm",
          platform: "node",
          target: "node20",
          external: UNBUNDLED_PACKAGES,
          banner: { js: REQUIRE_SHIM },
          logLevel: "warning",
        }),
      ),
  );
}
