import type { Log } from "#runtime/log.ts";
import type { ExchangeHandler } from "../capture/exchange.ts";
import type { SidecarSettings } from "../settings.ts";
import type { Stages } from "./adapter.ts";
import { httpAdapter } from "./http/http.ts";
import { McpAdapter } from "./mcp/mcp.ts";
import { router } from "./router.ts";

/** Every protocol that the sidecar reads, in the order in which they are offered a request. */
export function protocols(stages: Stages, settings: SidecarSettings, log: Log): ExchangeHandler {
  return router([new McpAdapter(stages)], httpAdapter(stages, settings.KUBERNETES_SERVICE_HOST), stages, log);
}
