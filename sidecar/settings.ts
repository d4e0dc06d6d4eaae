import * as z from "zod";
import { Capture } from "#core/contract/capture.ts";
import { POD_PATHS, POD_PORTS } from "#core/contract/pod.ts";
import { REPEAT_WAIT_MS } from "./pipeline/hold.ts";

const Port = z.coerce.number().int().min(0).max(65_535);

/** The sidecar's environment. The defaults are those of an injected pod. */
export const SidecarSettings = z.object({
  CB4A_OPERATOR_URL: z.url({ protocol: /^https$/ }),
  /** As PEM. */
  CB4A_OPERATOR_CA: z.string(),
  /** As PEM. */
  CB4A_CA_BUNDLE: z.string().optional(),
  /** As PEM, for the agent's trust bundle. The rest of the upstream proxy's settings come over the link. */
  CB4A_UPSTREAM_PROXY_CA: z.string().optional(),
  CB4A_CAPTURE: Capture.default("Proxy"),
  /** Holds `token`, and the cluster's `ca.crt`. */
  CB4A_IDENTITY_DIR: z.string().default(POD_PATHS.identity),
  CB4A_STATE_DIR: z.string().default(POD_PATHS.state),
  CB4A_TRUST_DIR: z.string().default(POD_PATHS.trust),
  /** Set where the agent has a service account token. */
  CB4A_SERVICE_ACCOUNT_DIR: z.string().optional(),
  CB4A_PROXY_PORT: Port.default(POD_PORTS.proxy),
  /** No status port is opened if absent. */
  CB4A_STATUS_PORT: Port.optional(),
  CB4A_REPEAT_WAIT_MS: z.coerce.number().min(0).default(REPEAT_WAIT_MS),
  CB4A_OTLP_ENDPOINT: z.url({ protocol: /^https?$/ }).optional(),
  CB4A_LOG_LEVEL: z.enum(["debug", "info", "warn", "error"]).default("info"),
  KUBERNETES_SERVICE_HOST: z.string().optional(),
  KUBERNETES_SERVICE_PORT: Port.optional(),
});
export type SidecarSettings = z.infer<typeof SidecarSettings>;
