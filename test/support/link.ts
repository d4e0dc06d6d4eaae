import { findSidecar } from "#kube/pod.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import { createPod, sidecarToken } from "#trial/workload.ts";
import type { World } from "./world.ts";

/** A new pod, for which the test speaks to the operator in place of a sidecar. */
export async function openLink(world: World, name: string, namespace = "agents", port = world.service.sidecars.port) {
  const pod = await createPod(world.site, { namespace, name });
  const ca = findSidecar(pod).env.find(({ name }) => name === "CB4A_OPERATOR_CA").value;
  const dispatcher = new RoutedDispatcher(createOutbound(ca, []));
  const headers = {
    authorization: `Bearer ${await sidecarToken(world.site, pod)}`,
    "content-type": "application/json",
  };
  const origin = `https://127.0.0.1:${port}`;
  const open = async (method, path, body = undefined) =>
    (await dispatcher.request({ origin, headers, method, path, body })).body;
  return { pod, open, send: async (path, message) => (await open("POST", path, JSON.stringify(message))).json() };
}
