import { OPERATOR_NAME } from "#crds/names.ts";
import { mutatingWebhooks } from "#kube/resources.ts";
import type { Session } from "./session.ts";

/** The webhooks say where the operator lives. */
export async function operatorNamespace({ kube }: Session): Promise<string> {
  const namespace = (await kube.find(mutatingWebhooks(), OPERATOR_NAME))?.webhooks[0]?.clientConfig.service?.namespace;
  if (!namespace)
    throw new Error(`CB4A is not installed: the MutatingWebhookConfiguration ${OPERATOR_NAME} is missing`);
  return namespace;
}
