#!/usr/bin/env node
import { homedir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { visible } from "#core/contract/text.ts";
import { program } from "./program.ts";

// Optimising the HTTP client's WebAssembly would take a fifth of a short command's CPU time.
setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

const { KUBECONFIG: kubeconfig, KUBE_EDITOR, VISUAL, EDITOR = "vi", XDG_CONFIG_HOME } = process.env;
const home = new URL(".", import.meta.url);
const configFolder = join(XDG_CONFIG_HOME || join(homedir(), ".config"), "cb4a");

try {
  await program({ kubeconfig, editor: KUBE_EDITOR || VISUAL || EDITOR, home, configFolder }).parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode && 2;
  } else {
    console.error(`error: ${errorMessage(error).split("\n").map(visible).join("\n")}`);
    process.exitCode = error instanceof InvalidInput ? 2 : 1;
  }
}
