import { existsSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { condaProgram } from "../support/installs.ts";
import { execute, ROOT, succeeding } from "../support/programs.ts";

const run = (command: string[]) => succeeding(execute(command, { env: process.env, timeout: 800_000 }));

export const installFolder = ({ id }) => join(ROOT, ".cb4a/agents", id);

/** Installs an agent into a folder of its own, unless that folder already has these very packages. */
export async function install(agent) {
  const folder = installFolder(agent);
  const [receipt, packages] = [join(folder, "installed"), (agent.npm ?? agent.pypi).join(" ")];
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === packages) return;
  console.error(`Installing ${packages} into ${folder}`);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await (agent.npm ? fromNpm(agent.npm, folder) : fromPypi(agent.pypi, folder));
  await writeFile(receipt, packages);
}

const fromNpm = (packages: string[], folder: string) =>
  run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", ...packages]);

async function fromPypi(packages: string[], folder: string) {
  const uv = condaProgram("agents/python", ["python=3.13", "uv"], "uv");
  await run([uv, "venv", "--python", join(dirname(uv), "python3.13"), folder]);
  await run([uv, "pip", "install", "--compile-bytecode", "--python", join(folder, "bin/python"), ...packages]);
}
