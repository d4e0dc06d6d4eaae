import type { Duplex } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { SecretMask } from "../../credentials/mask.ts";
import type { Call, Codec } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "./result.ts";

/** `kubectl exec`, terminals, tunnels and their kin. The handshake is judged, and the frames pass unread. */
export function socketCodec(request: AgentRequest, agent: Duplex): Codec {
  const { exchange } = request;
  return {
    signal: exchange.signal,
    decode: async () => handshake(request),
    undecoded: () => undecodedHandshake(request),
    async relay(reply, results) {
      const server = reply.socket;
      // Until the server has switched, nothing more leaves: it would read those bytes as a request of their own.
      if (!server) return relayResult(request, reply, results);
      results.done({ uninspected: "the socket's messages, both ways" });
      switchProtocols(request, agent, reply);
      await Promise.race([join(agent, server), join(server, agent, results.secretMasks()[0])]);
    },
    refuse: (outcome) => request.refuse(outcome),
  };
}

export function handshake(request: AgentRequest): Call {
  if (request.hasBody) throw new InvalidInput("a request to switch protocols cannot have a body");
  return undecodedHandshake(request, request.proposal());
}

/** Compression would hide what is to be scanned or masked. Extensions are only ever offers, so each side works without. */
export function undecodedHandshake(request: AgentRequest, proposal = request.undecoded().proposal): Call {
  const { "sec-websocket-extensions": offered, ...headers } = request.exchange.headers;
  return { proposal, request: request.outgoing({ via: "upgrade", headers }) };
}

/** A 101 has no body to carry its head out, and Node flushes a head in the connection's encoding, which must keep bytes. */
export function switchProtocols({ exchange }: AgentRequest, agent: Duplex, { status, headers, reason }: Reply): void {
  agent.setDefaultEncoding("latin1");
  exchange.respond(status, headers, reason).flushHeaders();
}

/** Resolves when `from` has closed. */
function join(from: Duplex, to: Duplex, secrets?: SecretMask): Promise<void> {
  const pieces = secrets?.pieces();
  // A terminal's echo cannot wait, so nothing is held back to see whether it begins a secret.
  const pass = (bytes: Buffer): Buffer => (pieces ? Buffer.concat([pieces.push(bytes), pieces.release()]) : bytes);
  from.on("error", () => to.destroy()).on("end", () => to.end());
  from.on("data", (bytes) => to.write(pass(bytes)) || from.pause()).resume();
  to.on("drain", () => from.resume());
  return new Promise((resolve) => {
    const close = (): void => resolve(void to.end(() => to.destroy()));
    if (from.destroyed) close();
    else from.once("close", close);
  });
}
