import * as z from "zod";

/**
 * How an agent's traffic gets to the sidecar. Redirect and NodeAgent enforce the same rules, which an init container
 * loads in the one and the node's agent in the other. Proxy only sets variables.
 */
export const Capture = z.enum(["Redirect", "NodeAgent", "Proxy"]);
export type Capture = z.infer<typeof Capture>;
