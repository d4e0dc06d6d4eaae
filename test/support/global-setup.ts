import { findTools, TRIAL_TOOLS } from "#trial/tools.ts";
import { createAuditServer } from "./audit-database.ts";
import { lendControlPlanes } from "./control-planes.ts";
import { TOOLS_FOLDER } from "./programs.ts";

/** Installs what is missing, and prepares what test files share, before they start side by side. */
export async function setup() {
  const stopLending = await lendControlPlanes(findTools(TRIAL_TOOLS, TOOLS_FOLDER));
  const template = await createAuditServer();
  process.env.TEST_POSTGRES_TEMPLATE = template.folder;
  return () => Promise.all([stopLending(), template.remove()]);
}
