import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseInput } from "#core/contract/errors.ts";
import { SIDECAR_ID } from "#core/contract/pod.ts";
import { captureRules, RESOLV_CONF } from "#runtime/capture-rules.ts";
import { createLog } from "#runtime/log.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { runUntilSignalled } from "#runtime/process.ts";
import { startTelemetry } from "#runtime/telemetry.ts";
import { podAuthority } from "./capture/pod-authority.ts";
import { writeServiceAccountFiles, writeTrustFiles } from "./capture/trust-files.ts";
import { OperatorClient } from "./link/operator-client.ts";
import { SidecarSettings } from "./settings.ts";
import { startSidecar } from "./sidecar.ts";

const log = createLog("sidecar", process.env.CB4A_LOG_LEVEL);

async function start(): Promise<() => Promise<void>> {
  const settings = parseInput(SidecarSettings, process.env);
  const clusterCa = await readFile(join(settings.CB4A_IDENTITY_DIR, "ca.crt"), "utf8");
  const outbound = createOutbound(`${clusterCa}\n${settings.CB4A_CA_BUNDLE ?? ""}`);
  const operator = new OperatorClient(
    settings.CB4A_OPERATOR_URL,
    join(settings.CB4A_IDENTITY_DIR, "token"),
    settings.CB4A_OPERATOR_CA,
  );

  const authority = await podAuthority(settings.CB4A_STATE_DIR);
  // What passes through unread may be signed anew by the upstream proxy.
  const roots = outbound.ca.concat(settings.CB4A_UPSTREAM_PROXY_CA ?? []);
  await writeTrustFiles(settings.CB4A_TRUST_DIR, authority.cert, roots);
  if (settings.CB4A_SERVICE_ACCOUNT_DIR) {
    await writeServiceAccountFiles(settings.CB4A_SERVICE_ACCOUNT_DIR, authority.cert, clusterCa);
  }
  const telemetry = await startTelemetry(
    { service: "cb4a-sidecar", endpoint: settings.CB4A_OTLP_ENDPOINT },
    outbound,
    log,
  );
  return startSidecar({ settings, operator, outbound, authority, telemetry, log });
}

if (process.argv[2] === "capture")
  execFileSync("nft", ["-f", "-"], { input: captureRules(await readFile(RESOLV_CONF, "utf8"), SIDECAR_ID) });
else await runUntilSignalled(start, log);
