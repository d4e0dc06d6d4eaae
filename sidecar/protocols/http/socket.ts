import type { Duplex } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Codec } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "./result.ts";

/** WebSocket, and `kubectl exec` and its kin. The handshake is judged, and the frames pass unread. */
export function socketCodec(request: AgentRequest, agent: Duplex): Codec {
  const { exchange } = request;
  return {
    signal: exchange.signal,
    async decode() {
      if (request.hasBody) throw new InvalidInput("a request to switch protocols cannot have a body");
      return { proposal: request.proposal(), request: request.outgoing({ via: "upgrade" }) };
    },
    undecoded: () => request.undecoded("upgrade", Buffer.alloc(0)),
    async relay(reply, results) {
      const { status, headers, socket: server } = reply;
      // Until the server has switched, nothing more leaves: it would read those bytes as a request of their own.
      if (!server) return relayResult(request, reply, results);
      results.done({ uninspected: "the socket's messages, both ways" });
      exchange.respond(status, headers).flushHeaders();
      await Promise.race([join(agent, server), join(server, agent)]);
    },
    refuse: (outcome) => request.refuse(outcome),
  };
}

/** Resolves when `from` has closed. */
function join(from: Duplex, to: Duplex): Promise<void> {
  from.on("error", () => to.destroy()).pipe(to);
  return new Promise((resolve) => {
    const close = (): void => resolve(void to.end(() => to.destroy()));
    if (from.destroyed) close();
    else from.once("close", close);
  });
}
