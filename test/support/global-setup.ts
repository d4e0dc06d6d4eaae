import { findTools, TRIAL_TOOLS } from "#trial/tools.ts";
import { TOOLS_FOLDER } from "./programs.ts";

/** Installs what is missing once, before the test files start side by side. */
export function setup() {
  findTools(TRIAL_TOOLS, TOOLS_FOLDER);
}
