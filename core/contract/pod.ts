/** What the injector and the sidecar agree on about a guarded pod. */

/** The sidecar's user and group. Capture exempts its user's traffic, so no other container may have it. */
export const SIDECAR_ID = 13_441;

export const POD_PORTS = { redirect: 15_441, proxy: 15_442, status: 15_443 } as const;

export const POD_PATHS = {
  /** Only the sidecar mounts these two. */
  identity: "/var/run/cb4a/identity",
  state: "/var/run/cb4a/state",
  /** The sidecar writes these two, and the agent reads them. */
  trust: "/var/run/cb4a/trust",
  serviceAccountStandIn: "/var/run/cb4a/serviceaccount",
  serviceAccount: "/var/run/secrets/kubernetes.io/serviceaccount",
  movedServiceAccount: "/var/run/cb4a/kubernetes",
} as const;

export const TRUST_FILES = { authority: "ca.crt", bundle: "bundle.crt", java: "bundle.jks", wget: "wgetrc" } as const;
