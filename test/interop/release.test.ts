import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { CLI, execute, ROOT, succeeding, TOOLS_FOLDER } from "../support/programs.ts";
import { eventually } from "../support/world.ts";

const folder = mkdtempSync(join(tmpdir(), "cb4a-release-"));
afterAll(() => rmSync(folder, { recursive: true }));

const npm = (cwd, ...args) => succeeding(execute(["npm", ...args], { cwd, env: process.env, timeout: 400_000 }));
const JUDGED = { input: '{"tool":"bash","arguments":{"command":"git push"}}' };

/** In a clone, so that its build does not replace the programs that other tests are running. */
async function packed() {
  await succeeding(execute(["git", "clone", "--quiet", ROOT, join(folder, "clone")]));
  await npm(join(folder, "clone"), "ci", "--no-audit");
  return join(folder, (await npm(join(folder, "clone"), "pack", "--silent", "--pack-destination", folder)).trim());
}

test.each([
  { name: "npm pack", source: packed },
  { name: "a git URL", source: async () => `git+file://${ROOT}` },
])(
  "installed from $name, the package gives the plugin and the trial",
  { timeout: 600_000 },
  async ({ name, source }) => {
    const cwd = join(folder, name);
    mkdirSync(cwd);
    await npm(cwd, "install", "--no-audit", "--prefix", cwd, await source());
    const env = { PATH: [join(cwd, "node_modules/.bin"), process.env.PATH, join(TOOLS_FOLDER, "bin")].join(":") };
    expect((await execute(["kubectl", "cb4a", "check"], { ...JUDGED, env })).stdout).toContain("T3 gate");
    expect((await execute(["kubectl", "__complete", "cb4a", "override", "x", "--mode", "A"], { env })).stdout).toBe(
      "Audit\n:4\n",
    );

    const trial = spawn("cb4a-trial", { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
    onTestFinished(() => trial.kill() && once(trial, "exit"));
    await eventually(() => existsSync(join(cwd, ".cb4a/env")), 120_000);
    expect((await execute(["sh", "-c", ". .cb4a/env && kubectl cb4a list"], { cwd, env })).stdout).toContain(
      "send email to ann@example.com",
    );
  },
);

test("the Krew archive matches its manifest, and runs by itself", async () => {
  await npm(ROOT, "run", "krew", "--", "https://downloads.example.com/cb4a.tar.gz", folder);
  const [{ sha256, bin }] = parse(readFileSync(join(folder, "cb4a.yaml"), "utf8")).spec.platforms;
  expect(
    createHash("sha256")
      .update(readFileSync(join(folder, "kubectl-cb4a.tar.gz")))
      .digest("hex"),
  ).toBe(sha256);
  await succeeding(execute(["tar", "xzf", "kubectl-cb4a.tar.gz"], { cwd: folder }));
  expect((await execute([join(folder, bin), "check"], JUDGED)).stdout).toBe(
    (await execute([...CLI, "check"], JUDGED)).stdout,
  );
});
