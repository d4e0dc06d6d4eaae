import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { errorMessage } from "#core/contract/errors.ts";
import { findPostgres } from "#trial/postgres.ts";
import { findTools, TRIAL_TOOLS } from "#trial/tools.ts";

/** The trial would install its servers by itself. This does it during the build, so that the first start is short. */

async function installServers(): Promise<void> {
  findTools(TRIAL_TOOLS, resolve(".cb4a/tools"));
  await findPostgres(resolve(".cb4a"));
}

try {
  await Promise.all([promisify(execFile)("tsx", ["scripts/build.ts"]), installServers()]);
} catch (error) {
  console.error(`error: ${errorMessage(error)}`);
  process.exitCode = 1;
}
