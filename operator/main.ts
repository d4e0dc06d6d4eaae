import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseInput } from "#core/contract/errors.ts";
import { OPERATOR_NAME } from "#crds/names.ts";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { createLog } from "#runtime/log.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { runUntilSignalled } from "#runtime/process.ts";
import { startTelemetry } from "#runtime/telemetry.ts";
import { boundHeapGrowth } from "./heap.ts";
import { startOperator } from "./operator.ts";
import { Settings } from "./settings.ts";

boundHeapGrowth();

const { CB4A_SETTINGS = "/etc/cb4a/settings.json", CB4A_SECRETS = "/var/run/cb4a/secrets", KUBECONFIG } = process.env;
const log = createLog("operator");

async function findSecret(name: string): Promise<string | undefined> {
  const file = join(CB4A_SECRETS, name);
  return existsSync(file) ? (await readFile(file, "utf8")).trim() : undefined;
}

await runUntilSignalled(async () => {
  const settings = parseInput(Settings, JSON.parse(await readFile(CB4A_SETTINGS, "utf8")));
  log.level = settings.logLevel;
  const outbound = createOutbound(settings.caBundle);
  const kube = new Kube(loadKubeConfig({ kubeconfig: KUBECONFIG }), OPERATOR_NAME);
  const telemetry = await startTelemetry({ service: OPERATOR_NAME, endpoint: settings.otlpEndpoint }, outbound, log);
  return startOperator({ settings, kube, log, telemetry, outbound, findSecret });
}, log);
