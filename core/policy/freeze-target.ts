import { InvalidInput } from "#core/contract/errors.ts";
import type { Cb4aFreeze, FreezeSpec } from "#crds/freeze.ts";
import { isSameWorkload } from "./freeze.ts";

/** What a person names when they freeze or unfreeze. */
export type FreezeTarget = Pick<FreezeSpec, "scope" | "workload">;

const SHORT_NAMES = {
  Deployment: ["deploy"],
  StatefulSet: ["sts"],
  DaemonSet: ["ds"],
  ReplicaSet: ["rs"],
  CronJob: ["cj"],
  Job: [],
  Pod: ["po"],
};

/** `namespace` is absent with `-A`. */
export function parseTarget(workload: string | undefined, all: boolean, namespace: string | undefined): FreezeTarget {
  if (all === (workload !== undefined)) throw new InvalidInput("give a workload, such as deployment/coder, or --all");
  if (workload === undefined) return { scope: namespace ? "Namespace" : "Cluster" };
  if (!namespace) throw new InvalidInput("a workload is in one namespace: give -n in place of -A");
  return { scope: "Workload", workload: parseWorkload(workload) };
}

/** Takes a kind as kubectl does: `deploy/coder`, `deployments/coder` or `deployment.apps/coder`. */
function parseWorkload(given: string): string {
  const [, typed, name] = /^([A-Za-z0-9]+)(?:\.[a-z0-9.-]+)?\/([a-z0-9][a-z0-9.-]*)$/.exec(given) ?? [];
  if (!typed) throw new InvalidInput("expected a workload as KIND/NAME, such as deployment/coder");
  const known = Object.entries(SHORT_NAMES).find(([kind, short]) =>
    [kind.toLowerCase(), `${kind.toLowerCase()}s`, ...short].includes(typed.toLowerCase()),
  );
  return `${known?.[0] ?? typed}/${name}`;
}

/** For a freeze in the target's namespace, or in any where the target is the cluster. */
export function liesWithin({ spec }: Cb4aFreeze, { scope, workload }: FreezeTarget): boolean {
  if (scope === "Workload") return isSameWorkload(spec.workload, workload);
  return scope === "Cluster" || spec.scope !== "Cluster";
}
