import type { Duplex } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Executor } from "../../execute/executor.ts";
import type { Adapter } from "../adapter.ts";
import type { Doorway } from "./doorway.ts";
import { relayResult } from "./result.ts";

/** WebSocket, and `kubectl exec` and its kin. The handshake is judged, and the frames pass unread. */
export function socketAdapter(doorway: Doorway, executor: Executor): Adapter {
  async function connect(exchange: Exchange, agent: Duplex): Promise<Outcome | undefined> {
    const { permit, outcome } = await doorway.admit(exchange, async () => noBody(exchange));
    if (!permit) return outcome;
    const { upstream, outcome: failure } = await executor.upgrade(permit, exchange);
    if (!upstream) return failure;
    const { status, headers, socket: server } = upstream;
    // Until the server has switched, nothing more leaves: it would read those bytes as a request of their own.
    if (!server) return relayResult(exchange, upstream, permit);

    permit.finish({ result: "succeeded", status, uninspected: "the socket's messages, both ways" });
    exchange.respond(status, headers).flushHeaders();
    join(agent, server);
    join(server, agent);
    return undefined;
  }

  return {
    claims: ({ upgrade }) => upgrade !== undefined,
    refuse: (exchange, outcome) => doorway.refuse(exchange, outcome),
    async serve(exchange) {
      const outcome = await connect(exchange, exchange.upgrade as Duplex);
      if (outcome) doorway.refuse(exchange, outcome);
    },
  };
}

function noBody({ headers }: Exchange): undefined {
  if (Number(headers["content-length"] ?? 0) === 0 && !headers["transfer-encoding"]) return undefined;
  throw new InvalidInput("a request to switch protocols cannot have a body");
}

function join(from: Duplex, to: Duplex): void {
  from.on("error", () => to.destroy()).once("close", () => to.end(() => to.destroy()));
  from.pipe(to);
}
