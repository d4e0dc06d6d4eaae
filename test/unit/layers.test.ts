import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { execute, ROOT } from "../support/programs.ts";

/** A small tree that breaks each rule. A file is named for what it does wrong. */
const FILES = {
  "core/contract/fine.ts": 'import "node:crypto"; import "zod"; export type Fine = 1;',
  "core/audit/fine.ts": 'import type { Fine } from "#core/contract/fine.ts"; export const fine = <T,>(one: T) => one;',
  "kube/fine.ts": 'import "@kubernetes/client-node"; import "node:fs";',
  "operator/parts.ts": "export type Parts = 1;",
  "operator/lead.ts": 'import type { Parts } from "./parts.ts";',
  "operator/all-parts.ts": 'import type { Parts } from "./parts.ts";',
  "operator/circle.ts": 'import type { Back } from "./circle-back.ts"; export type Forth = 1;',
  "operator/circle-back.ts": 'import type { Forth } from "./circle.ts"; export type Back = 1;',
  "core/approval/upward-type.ts": 'import type { fine } from "#core/audit/fine.ts";',
  "sidecar/sideways-lazy.ts": 'export class Lazy { load = () => import("../operator/lead.ts"); }',
  "runtime/upward-export.ts": 'export * from "#kube/fine.ts";',
  "core/decide/reads-files.ts": 'import "node:fs/promises";',
  "crds/calls-redis.ts": 'import type { Redis } from "ioredis";',
  "sidecar/loads-client.ts": 'import "@kubernetes/client-node/dist/watch.js";',
  "cli/nowhere.ts": 'import "#core/missing.ts";',
  "cli/inspector/web/sideways.tsx": 'import "#operator/lead.ts";',
  "cli/inspector/web/circle.tsx": 'import type { Back } from "./back.tsx"; export type Forth = Back[];',
  "cli/inspector/web/back.tsx": 'import type { Forth } from "./circle.tsx"; export type Back = Forth[];',
};

let tree: string;
const run = (program, ...args) => execute([join(ROOT, "node_modules/.bin", program), ...args], { cwd: tree });

beforeAll(() => {
  tree = mkdtempSync(join(tmpdir(), "cb4a-layers-"));
  for (const name of [".dependency-cruiser.js", "biome.json", "package.json", ".gitignore"])
    cpSync(join(ROOT, name), join(tree, name));
  symlinkSync(join(ROOT, "node_modules"), join(tree, "node_modules"));
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(tree, path)), { recursive: true });
    writeFileSync(join(tree, path), text);
  }
});
afterAll(() => rmSync(tree, { recursive: true, force: true }));

test("each rule on imports fails where it is broken, and nowhere else", async () => {
  const { code, output } = await run("depcruise", ...new Set(Object.keys(FILES).map((path) => path.split("/")[0])));
  expect(code).not.toBe(0);
  const broken = [...output.matchAll(/error (\S+): (\S+)/g)].map(([, rule, file]) => `${file} ${rule}`);
  expect(broken.sort()).toEqual([
    "cli/nowhere.ts layer-cli",
    "cli/nowhere.ts no-unresolved",
    "core/approval/upward-type.ts layer-core/approval",
    "core/decide/reads-files.ts pure-no-io-modules",
    "crds/calls-redis.ts pure-no-io-packages",
    "operator/all-parts.ts operator-parts",
    "operator/circle-back.ts no-circle",
    "runtime/upward-export.ts layer-runtime",
    "sidecar/loads-client.ts kubernetes-client",
    "sidecar/sideways-lazy.ts layer-sidecar",
  ]);
});

test("the linter holds the Inspector's page to its layer, and free of circles", async () => {
  const { output } = await run("biome", "lint", "cli/inspector/web");
  expect(output).toMatch(/sideways\.tsx\S+ lint\/style\/noRestrictedImports/);
  expect(output).toMatch(/circle\.tsx\S+ lint\/suspicious\/noImportCycles/);
});
