import { errorMessage } from "#core/contract/errors.ts";
import type { Informer } from "#kube/informer.ts";
import { findSidecar, type Pod, runningCaptureContainer } from "#kube/pod.ts";
import { objectKey } from "#kube/resources.ts";
import { Backoff } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import type { WaitingPod } from "./pod-network.ts";

interface Ports {
  guarded: Pick<Informer<Pod>, "follow" | "at">;
  loadRules(pod: WaitingPod): Promise<void>;
  log: Log;
}

/**
 * Loads the rules once for each run of a pod's first init container, which waits for them. The kubelet runs that
 * container again whenever it gives the pod a new network, so nothing has to be remembered or repaired.
 */
export function serveWaitingPods(ports: Ports, signal: AbortSignal): void {
  ports.guarded.follow(signal, (pod, before) => {
    const containerId = runningCaptureContainer(pod);
    if (pod && containerId && containerId !== runningCaptureContainer(before))
      void serve(ports, pod, containerId, signal);
  });
}

async function serve({ guarded, loadRules, log }: Ports, pod: Pod, containerId: string, signal: AbortSignal) {
  const key = objectKey(pod);
  const backoff = new Backoff(500, 15_000);
  do {
    try {
      await loadRules(waitingPod(pod, containerId));
      return log.info({ pod: key }, "the capture rules are loaded");
    } catch (error) {
      log.warn({ pod: key, cause: errorMessage(error) }, "cannot load the capture rules");
      await backoff.wait(signal);
    }
  } while (!signal.aborted && runningCaptureContainer(guarded.at(key)) === containerId);
}

/** The one thing that a pod's spec gives to the rules is the sidecar's user, which the injector wrote. */
function waitingPod(pod: Pod, containerId: string): WaitingPod {
  if (pod.spec.hostNetwork) throw new Error("the pod has hostNetwork, so its rules would be the node's");
  const sidecarUser = findSidecar(pod)?.securityContext?.runAsUser;
  if (!sidecarUser) throw new Error("the pod has no sidecar with a user of its own");
  return { uid: pod.metadata.uid ?? "", containerId, sidecarUser };
}
