import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const CORE = ["contract", "effect", "detect", "policy", "decide", "audit"].map((part) => `core/${part}`);
const PURE = ["crds", ...CORE];

/** What each folder may import besides itself. */
const LAYERS: Record<string, string[]> = {
  ...Object.fromEntries(PURE.map((layer, index) => [layer, PURE.slice(0, index)])),
  runtime: PURE,
  kube: [...PURE, "runtime"],
  sidecar: [...PURE, "runtime"],
  operator: [...PURE, "runtime", "kube"],
  cli: [...PURE, "runtime", "kube"],
  trial: [...PURE, "runtime", "kube"],
};

const DOES_IO = /^(node:(?!(crypto|util|path|buffer)$)|undici|ioredis|express|@kubernetes\/)/;

function faultOf(layer: string, file: string, specifier: string): string | undefined {
  if (!/^[#.]/.test(specifier)) {
    if (PURE.includes(layer) && DOES_IO.test(specifier)) return "crds and core do no I/O";
    return layer !== "kube" && specifier.startsWith("@kubernetes/") ? "only kube loads that client" : undefined;
  }
  const target = specifier.startsWith("#") ? specifier.slice(1) : join(dirname(file), specifier);
  const allowed = [layer, ...(LAYERS[layer] ?? [])];
  const fits = target === "package.json" || allowed.some((folder) => target.startsWith(`${folder}/`));
  return fits ? undefined : `${layer} may import only ${allowed.join(", ")}`;
}

for (const layer of Object.keys(LAYERS)) {
  const names = readdirSync(layer, { recursive: true, encoding: "utf8" }).filter((name) => /\.tsx?$/.test(name));
  for (const file of names.map((name) => join(layer, name))) {
    for (const [, specifier = ""] of readFileSync(file, "utf8").matchAll(
      /(?:\bfrom |^import |\bimport\()"([^"]+)"/gm,
    )) {
      const fault = faultOf(layer, file, specifier);
      if (!fault) continue;
      console.error(`${file} imports ${specifier}: ${fault}`);
      process.exitCode = 1;
    }
  }
}
