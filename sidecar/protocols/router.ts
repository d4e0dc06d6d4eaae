import { endpointProtocol } from "#core/effect/http/endpoint.ts";
import { type Policies, trafficRules } from "#core/policy/policies.ts";
import type { Clock } from "#runtime/clock.ts";
import type { ExchangeHandler } from "../capture/exchange.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { Decisions } from "../link/decisions.ts";
import type { Codec, Submit } from "../pipeline/codec.ts";
import { AgentRequest, type ApiServerAddress } from "./agent-request.ts";
import { type BodyPorts, RequestBody } from "./body.ts";
import { HttpCodec } from "./http/codec.ts";
import { grpcCodec, isGrpc } from "./http/grpc.ts";
import { socketCodec } from "./http/socket.ts";
import { MAX_SPOOLED_BYTES } from "./http/spool.ts";
import { McpProtocol } from "./mcp/protocol.ts";
import { ModelProtocol } from "./model/protocol.ts";
import { declineSocket, isResponsesSocket, markIfInference } from "./model/unjudged.ts";
import { undeclaredEndpoint } from "./undeclared.ts";
import { hasReadableMessages, WebSocketCodec } from "./websocket/codec.ts";

export interface RouterPorts extends BodyPorts {
  submit: Submit;
  policies(): Policies | undefined;
  conversations: Conversations;
  decisions: Pick<Decisions, "waitForAll">;
  clock: Clock;
  apiServer: ApiServerAddress;
  /** Under Redirect capture, what the sidecar cannot read does not leave. */
  redirected: boolean;
}

/** Chooses the codec for each request, and hands it to the pipeline. */
export function router(ports: RouterPorts): ExchangeHandler {
  const disk = { bytes: MAX_SPOOLED_BYTES };
  const mcp = new McpProtocol(ports.submit);
  const models = new ModelProtocol({ ...ports, catalog: mcp.catalog });

  /** The endpoint says which protocol a request may be in. Its body can only make it count for more. */
  async function chooseCodec(request: AgentRequest): Promise<Codec> {
    const { method, url, path, headers, upgrade } = request.exchange;
    const policies = ports.policies();
    const enforcing = policies?.enforcing ?? true;
    const declared = policies ? trafficRules(policies).endpoints : [];
    const head = { method, url, headers, rawTarget: path };
    if (upgrade) {
      if (hasReadableMessages(request, declared)) {
        return new WebSocketCodec(request, upgrade, { ...ports, catalog: mcp.catalog });
      }
      const socket = socketCodec(request, upgrade);
      return isResponsesSocket(head, declared)
        ? declineSocket(socket, request, head, declared)
        : markIfInference(socket, head, declared);
    }
    if (isGrpc(request)) return markIfInference(grpcCodec(request), head, declared);
    const plain = (): Codec => markIfInference(new HttpCodec(request, disk, enforcing), head, declared);
    if (request.hasAmbiguousPath) return plain();

    const protocol = endpointProtocol(head, declared) ?? mcp.announcedProtocol(head, declared);
    const model = await models.codecFor(request, protocol !== undefined && protocol !== "MCP");
    if (model) return protocol === model.protocol ? model : undeclaredEndpoint(request, model, model.protocol);
    const codec = await mcp.codecFor(request, protocol === "MCP");
    if (!codec) return plain();
    return protocol === "MCP" || method === "GET" ? codec : undeclaredEndpoint(request, codec, "MCP");
  }

  return async (exchange) => {
    const body = new RequestBody(exchange, ports);
    try {
      await ports.submit(await chooseCodec(new AgentRequest(exchange, body, ports.apiServer)));
    } finally {
      await body.release();
    }
  };
}
