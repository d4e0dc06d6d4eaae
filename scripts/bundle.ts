import { cp, readdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { build, type Plugin } from "esbuild";

const PROGRAMS = {
  sidecar: "sidecar/main.ts",
  "sidecar/worker": "sidecar/large/worker.ts",
  operator: "operator/main.ts",
  "node-agent": "node-agent/main.ts",
  "await-rules": "node-agent/await-rules/main.ts",
  inspector: "cli/inspector/hosted/main.ts",
  semantic: "operator/semantic/local/worker.ts",
  "kubectl-cb4a": "cli/main.ts",
  "kubectl_complete-cb4a": "cli/complete.ts",
  trial: "trial/main.ts",
};

const INSPECTOR_FILES = ["index.html", "main.tsx", "icon.svg"].map((name) => `cli/inspector/web/${name}`);

/** What runs the built-in semantic model. */
export const ONNX_RUNTIME = createRequire(import.meta.url).resolve("onnxruntime-web/ort-wasm-simd-threaded.wasm");

/** It loads a native library from its own folder. */
export const UNBUNDLED_PACKAGES = ["koffi"];

/** Bundled CommonJS libraries still call `require` for Node's own modules. */
export const REQUIRE_SHIM =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** The Kubernetes client takes two names from an index that brings in 16 MB of generated models, which we never use. */
const withoutKubernetesModels: Plugin = {
  name: "without-kubernetes-models",
  setup({ onLoad }) {
    onLoad({ filter: /@kubernetes.client-node.dist.gen.index\.js$/ }, () => ({
      contents: 'export { createConfiguration } from "./configuration.js"; export * from "./servers.js";',
    }));
  },
};

/** Each program is bundled alone, so that none loads code that only another needs. */
export async function bundle(outdir: string): Promise<void> {
  await cp(ONNX_RUNTIME, `${outdir}/semantic/runtime.wasm`);
  await build({
    entryPoints: INSPECTOR_FILES,
    outdir: `${outdir}/inspector`,
    bundle: true,
    minify: true,
    format: "esm",
    splitting: true,
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    logLevel: "warning",
  });
  await Promise.all(
    Object.entries(PROGRAMS).map(([name, entry]) =>
      build({
        entryPoints: { [name]: entry },
        outdir,
        chunkNames: `${name}/[name]-[hash]`,
        bundle: true,
        splitting: true,
        // Names stay, for stack traces. Node keeps the whole source in memory.
        minifyWhitespace: true,
        minifySyntax: true,
        legalComments: "linked",
        format: "esm",
        platform: "node",
        // Where a library has an ES build, what is not used of it can be left out.
        mainFields: ["module", "main"],
        target: "node20",
        external: UNBUNDLED_PACKAGES,
        plugins: [withoutKubernetesModels],
        banner: { js: REQUIRE_SHIM },
        logLevel: "warning",
      }),
    ),
  );
  const chunks = (await readdir(`${outdir}/sidecar`, { recursive: true })).map((name) => `sidecar/${name}`);
  for (const file of ["sidecar.js", ...chunks]) if (file.endsWith(".js")) await escapeToAscii(`${outdir}/${file}`);
}

/** V8 holds a source at two bytes a character if a single one needs that, and esbuild leaves those of regular expressions. */
async function escapeToAscii(file: string): Promise<void> {
  const escaped = (await readFile(file, "utf8")).replace(/\\[ -~]|\\?([\u0080-\uffff])/g, (whole, wide?: string) =>
    wide ? `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}` : whole,
  );
  await writeFile(file, escaped);
}
