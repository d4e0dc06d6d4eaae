import { type Check, failed, passed, warned } from "#core/contract/health.ts";
import { describeFreeze, hasReachedAll } from "#core/policy/freeze.ts";
import type { Cb4aFreeze } from "#crds/freeze.ts";
import type { Kube } from "#kube/client.ts";
import { freezesInForce } from "#kube/freezes.ts";
import { objectKey } from "#kube/resources.ts";
import { unfreezeCommand } from "./freezes.ts";

/** A freeze is a warning, and one that has not reached its pods is a failure. */
export async function freezeChecks(kube: Kube): Promise<Check[]> {
  const inForce = await freezesInForce(kube);
  return inForce.length > 0 ? inForce.map(freezeCheck) : [passed("Freezes", "none is in force")];
}

function freezeCheck(freeze: Cb4aFreeze): Check {
  const [name, message] = [`Freeze ${objectKey(freeze)}`, describeFreeze(freeze)];
  if (hasReachedAll(freeze)) return warned(name, message, `when it has done its job, run ${unfreezeCommand(freeze)}`);
  const unreached = freeze.status?.unreachedPods.join(", ") ?? "any pod";
  return failed(name, `${message}. Not confirmed by ${unreached}`, "see that the operator runs, or delete those pods");
}
