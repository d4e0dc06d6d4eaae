import { NODE_AGENT_NAME } from "#crds/names.ts";
import { rulesArrive } from "./probe.ts";

/** The first init container under NodeAgent capture. Nothing else in the pod starts until this has succeeded. */

/** Longer than a healthy node takes. */
const QUIET_MS = 5000;

const { CB4A_NODE_NAME: node, CB4A_NODE_AGENT_NAMESPACE: namespace, CB4A_TIMEOUT_MS } = process.env;
const timeoutMs = Number(CB4A_TIMEOUT_MS);

setTimeout(() => console.log(`Waiting for CB4A's node agent on the node ${node}.`), QUIET_MS).unref();
if (await rulesArrive(timeoutMs)) {
  console.log("The capture rules are in place.");
} else {
  console.error(
    `This pod has no capture rules after ${timeoutMs / 1000} s, so CB4A does not let it start. The node ${node} has`,
    "no ready node agent, or its agent cannot reach the API server or enter this pod's network.",
    `Run kubectl cb4a doctor, and read the log of that node's pod of the DaemonSet ${namespace}/${NODE_AGENT_NAME}.`,
  );
  process.exitCode = 1;
}
