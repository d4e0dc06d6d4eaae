import { OPERATOR_NAME } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { AUDIT_SERVICE, apiServices, mutatingWebhooks, validatingWebhooks } from "#kube/resources.ts";
import { issueCertificate, type KeyPair } from "#runtime/certificates.ts";
import type { Settings } from "../settings.ts";
import type { Keys } from "./keys.ts";
import { certificateExpiry } from "./keys.ts";

interface Ports {
  kube: Pick<Kube, "find" | "patch">;
  keys: Pick<Keys, "authorities" | "caBundle">;
  settings: Pick<Settings, "certificates" | "namespace" | "host" | "audit">;
}

/** This replica's serving certificate, renewed at half of its life. Its key never leaves memory. */
export class ServingCertificate {
  readonly #ports: Ports;
  #pair?: KeyPair;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  async current(): Promise<KeyPair> {
    const { keys, settings } = this.#ports;
    const { lifetime } = settings.certificates;
    if (this.#pair && certificateExpiry(this.#pair) > Date.now() + lifetime / 2) return this.#pair;
    // The oldest authority that will last is the one that the most sidecars trust.
    const signer =
      keys.authorities.find((authority) => certificateExpiry(authority) > Date.now() + lifetime) ??
      keys.authorities.at(-1);
    const service = `${OPERATOR_NAME}.${settings.namespace}.svc`;
    this.#pair = await issueCertificate(signer as KeyPair, [...new Set([settings.host, service])], lifetime);
    return this.#pair;
  }
}

/** Gives the API server the operator's CA. The chart leaves these fields out, so git never differs on them. */
export async function publishCaBundle({ kube, keys, settings }: Ports): Promise<void> {
  const caBundle = Buffer.from(keys.caBundle).toString("base64");
  for (const configurations of [mutatingWebhooks(), validatingWebhooks()]) {
    const { webhooks = [] } = (await kube.find(configurations, OPERATOR_NAME)) ?? {};
    const patch = webhooks.flatMap(({ clientConfig }, index) =>
      clientConfig.caBundle === caBundle
        ? []
        : { op: "add", path: `/webhooks/${index}/clientConfig/caBundle`, value: caBundle },
    );
    if (patch.length > 0) await kube.patch(configurations, OPERATOR_NAME, patch);
  }
  const service = settings.audit.api ? await kube.find(apiServices(), AUDIT_SERVICE) : undefined;
  if (service && service.spec.caBundle !== caBundle)
    await kube.patch(apiServices(), AUDIT_SERVICE, { spec: { caBundle } });
}
