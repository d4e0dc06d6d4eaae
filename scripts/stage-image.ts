import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Lays out the image's /app in the folder given. The Dockerfile and the cluster tests both run this. */

const [target] = process.argv.slice(2);
if (!target) throw new Error("usage: stage-image.ts FOLDER");

const PROGRAMS = ["inspector", "operator", "semantic", "sidecar"].flatMap((name) => [
  `dist/${name}.js`,
  `dist/${name}`,
]);
const UNSPLIT_PROGRAMS = ["dist/node-agent.js", "dist/await-rules.js"];
const NATIVE_PACKAGES = ["node_modules/koffi", "node_modules/@koromix", "node_modules/libpg-query"];

for (const path of [...PROGRAMS, ...UNSPLIT_PROGRAMS, ...NATIVE_PACKAGES, "LICENSE"])
  await cp(path, join(target, path), { recursive: true });
await writeFile(join(target, "package.json"), '{"type": "module"}\n');
