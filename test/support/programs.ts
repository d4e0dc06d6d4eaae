import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");
export const TOOLS_FOLDER = join(ROOT, ".cb4a/tools");
export const CLI = [process.execPath, join(ROOT, "dist/kubectl-cb4a.js")];

export type Ran = { code: number; stdout: string; stderr: string; output: string };

/** Runs a program to its end, and never throws, so that a test can look at how it failed. */
export function execute(
  [program, ...args]: string[],
  { input = "", env = {}, cwd = undefined, timeout = 50_000, signal = undefined } = {},
): Promise<Ran> {
  return new Promise((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env }, cwd, timeout, signal, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code) || -1 : 0, stdout, stderr, output: stdout + stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export async function succeeding(running: Promise<Ran>): Promise<string> {
  const { code, stdout, output } = await running;
  if (code !== 0) throw new Error(`exit status ${code}: ${output}`);
  return stdout;
}
