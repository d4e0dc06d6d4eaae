import type { Log } from "#runtime/log.ts";
import type { ExchangeHandler } from "../capture/exchange.ts";
import type { SidecarSettings } from "../settings.ts";
import type { Stages } from "./adapter.ts";
import { Doorway } from "./http/doorway.ts";
import { grpcAdapter } from "./http/grpc.ts";
import { httpAdapter } from "./http/http.ts";
import { socketAdapter } from "./http/socket.ts";
import { Catalog } from "./mcp/catalog.ts";
import { McpAdapter } from "./mcp/mcp.ts";
import { ModelAdapter } from "./model/model.ts";
import { Proposals } from "./model/proposals.ts";
import { router } from "./router.ts";

/** Every protocol that the sidecar reads, in the order in which they are offered a request. */
export function protocols(stages: Stages, settings: SidecarSettings, log: Log): ExchangeHandler {
  const { gate, executor } = stages;
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = 443 } = settings;
  const doorway = new Doorway(gate, { host, port });
  const catalog = new Catalog();
  const adapters = [
    grpcAdapter(doorway, executor),
    new ModelAdapter(stages, doorway, new Proposals(gate, catalog, settings.CB4A_CAPTURE === "Redirect")),
    new McpAdapter(stages, catalog),
    socketAdapter(doorway, executor),
  ];
  return router(adapters, httpAdapter(doorway, executor), stages, log);
}
