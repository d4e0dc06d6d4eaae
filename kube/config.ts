import { delimiter } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { InvalidInput } from "#core/contract/errors.ts";

export interface ConfigChoice {
  /** One file, or several joined as in KUBECONFIG. The home folder's or the pod's own if absent. */
  kubeconfig?: string;
  context?: string;
}

export function loadKubeConfig({ kubeconfig, context }: ConfigChoice): KubeConfig {
  const config = new KubeConfig();
  if (kubeconfig) {
    // As in kubectl, the first file that has a name wins. The library's own merge refuses repeats.
    const files = kubeconfig.split(delimiter).filter(Boolean).map(loadFile);
    config.loadFromOptions({
      clusters: files.flatMap(({ clusters }) => clusters),
      users: files.flatMap(({ users }) => users),
      contexts: files.flatMap(({ contexts }) => contexts),
      currentContext: files.find((file) => file.currentContext)?.currentContext ?? "",
    });
  } else {
    config.loadFromDefault();
  }
  if (context) config.setCurrentContext(context);
  // With no configuration at all, the library makes one up for localhost.
  if (!config.getCurrentCluster() || config.currentContext === "loaded-context") {
    throw new InvalidInput(
      context
        ? `the kubeconfig has no context named ${context}`
        : "no cluster is configured: set KUBECONFIG or --kubeconfig",
    );
  }
  return config;
}

function loadFile(path: string): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(path);
  return config;
}
