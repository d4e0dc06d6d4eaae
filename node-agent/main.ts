import { createServer } from "node:http";
import * as z from "zod";
import { parseInput } from "#core/contract/errors.ts";
import { CAPTURE_LABEL, NODE_AGENT_NAME } from "#crds/names.ts";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { Informer } from "#kube/informer.ts";
import { pods } from "#kube/resources.ts";
import { listen } from "#runtime/listen.ts";
import { createLog } from "#runtime/log.ts";
import { runUntilSignalled } from "#runtime/process.ts";
import { loadRules, tryRules } from "./pod-network.ts";
import { serveWaitingPods } from "./waiting-pods.ts";

/** Each node renews its watch after half of this. A dead one delays new pods by no more than the whole. */
const WATCH_SILENCE_MS = 60_000;

const Settings = z.object({ CB4A_NODE_NAME: z.string().min(1), CB4A_STATUS_PORT: z.coerce.number().int() });

const log = createLog("node-agent", process.env.CB4A_LOG_LEVEL);

async function start(): Promise<() => Promise<void>> {
  const { CB4A_NODE_NAME: node, CB4A_STATUS_PORT: port } = parseInput(Settings, process.env);
  await tryRules();
  const running = new AbortController();
  const guarded = new Informer(new Kube(loadKubeConfig({}), NODE_AGENT_NAME), pods(), log, {
    query: { fieldSelector: `spec.nodeName=${node}`, labelSelector: `${CAPTURE_LABEL}=NodeAgent` },
    silenceMs: WATCH_SILENCE_MS,
  });
  serveWaitingPods({ guarded, loadRules, log }, running.signal);
  await guarded.start(running.signal);
  // The port opens last, so an answer means that the node takes the rules and that its pods are known.
  await listen(
    createServer((_request, response) => response.end("ok\n")),
    port,
  );
  log.info({ node }, "ready");
  return async () => running.abort();
}

await runUntilSignalled(start, log);
