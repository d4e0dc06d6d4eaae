import { type EndpointProtocol, endpointDeclaration } from "#core/effect/http/endpoint.ts";
import { type Codec, forwardingTo } from "../pipeline/codec.ts";
import type { AgentRequest } from "./agent-request.ts";
import { readWhole } from "./http/request.ts";

/**
 * For a body that looks like a protocol which its endpoint is not known to speak. The server may ignore the body and
 * do what the path says, so the call is a plain HTTP request, bound whole, with the protocol's effects on top.
 */
export function undeclaredEndpoint(request: AgentRequest, codec: Codec, protocol: EndpointProtocol): Codec {
  const declaration = endpointDeclaration(request.exchange.url, protocol);
  const advice = `It was judged as a plain HTTP request, so an approval covers only this exact body, with the same ids. If the endpoint speaks ${protocol}, ask for this line in the spec of a Cb4aPolicy instead: ${declaration}`;
  return {
    ...forwardingTo(codec),
    async decode() {
      const call = await codec.decode();
      const plain = await request.read(await readWhole(await request.body.bytes(), request));
      const proposal = { ...plain, session: call.proposal.session, otherReadings: [call.proposal] };
      return { proposal, request: call.request, advice, basis: () => `the endpoint is not declared: ${declaration}` };
    },
  };
}
