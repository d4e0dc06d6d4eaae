import { type Check, failed, type HealthReport, passed, warned } from "#core/contract/health.ts";
import { count } from "#core/contract/text.ts";
import { NODE_AGENT_NAME } from "#crds/names.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import type { Pod } from "#kube/pod.ts";
import { type KubeObject, nodes, pods } from "#kube/resources.ts";
import { listSlim } from "./list-slim.ts";
import { chosenCapture, named, podFinding } from "./platform-checks.ts";

const NAME = "Node agent";
const AGENTS = "app.kubernetes.io/name=cb4a,app.kubernetes.io/component=node-agent";

const isReady = ({ status }: Pod): boolean =>
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

/** Whether pods under NodeAgent capture can get their rules, on every node. */
export async function nodeAgentChecks(
  kube: Pick<Kube, "pages">,
  labelled: KubeObject[],
  wanted: Pod[],
  { nodeAgentNamespace: home, capture }: HealthReport,
): Promise<Check[]> {
  const dependent = wanted.filter((pod) => chosenCapture(pod) === "NodeAgent");
  if (!home)
    return absenceChecks(
      labelled.filter((one) => chosenCapture(one, capture) === "NodeAgent"),
      dependent,
    );
  const lists = await Promise.all([
    listSlim(kube, nodes(), { labelSelector: "kubernetes.io/os=linux" }, ({ metadata }) => metadata.name),
    listSlim(kube, pods(home), { labelSelector: AGENTS }, (agent) => isReady(agent) && agent.spec.nodeName),
  ]).catch((error) => (isStatus(error, 403) ? undefined : Promise.reject(error)));
  if (!lists) return [warned(NAME, "not checked", `run doctor as someone who may list nodes, and pods in ${home}`)];

  const [machines, served] = [lists[0], new Set(lists[1])];
  const lacking = machines.filter((name) => !served.has(name));
  if (lacking.length === 0) return [passed(NAME, `ready on ${count(machines.length, "node")}`)];
  const fix = `see kubectl describe daemonset ${NODE_AGENT_NAME} -n ${home}, and the chart's nodeAgent.nodeSelector and nodeAgent.tolerations`;
  const stuck = dependent.filter(
    ({ spec, status }) => status?.phase === "Pending" && spec.nodeName && !served.has(spec.nodeName),
  );
  // A node may have been left out on purpose, so only a pod that is stuck there is a fault.
  return [
    warned(NAME, `none is ready on ${count(lacking.length, "node")}: ${named(lacking)}`, fix),
    ...podFinding("Capture rules", stuck, "unable to start, on a node with no ready node agent", fix),
  ];
}

function absenceChecks(namespaces: KubeObject[], dependent: Pod[]): Check[] {
  const names = new Set([
    ...namespaces.map(({ metadata }) => metadata.name),
    ...dependent.map(({ metadata }) => metadata.namespace ?? ""),
  ]);
  if (names.size === 0) return [];
  return [
    failed(
      NAME,
      `it is not installed, so no pod with NodeAgent capture can start in ${named([...names])}`,
      "set the chart's value nodeAgent.enabled to true",
    ),
  ];
}
