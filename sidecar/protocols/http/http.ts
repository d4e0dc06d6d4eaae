import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Executor } from "../../execute/executor.ts";
import type { Adapter } from "../adapter.ts";
import { withReadableCodings } from "./codings.ts";
import type { Doorway } from "./doorway.ts";
import { HeldBody } from "./request.ts";
import { relayResult } from "./result.ts";
import { MAX_SPOOLED_BYTES } from "./spool.ts";

/** Any request that no other adapter claims: HTTP APIs, the Kubernetes API and git. */
export function httpAdapter(doorway: Doorway, executor: Executor): Adapter {
  const room = { bytes: MAX_SPOOLED_BYTES };

  /** Gives an outcome where the agent has not been answered. */
  async function call(exchange: Exchange, held: HeldBody): Promise<Outcome | undefined> {
    const { permit, outcome } = await doorway.admit(exchange, () => held.read());
    if (!permit) return outcome;
    const headers = permit.ruleset ? withReadableCodings(exchange.headers) : exchange.headers;
    const sent = await executor.forward(permit, { ...exchange, headers, body: held.outgoing() });
    return sent.upstream ? relayResult(exchange, sent.upstream, permit) : sent.outcome;
  }

  return {
    claims: () => true,
    refuse: (exchange, outcome) => doorway.refuse(exchange, outcome),
    async serve(exchange, body) {
      const held = await HeldBody.of(exchange, body, room);
      try {
        const outcome = await call(exchange, held);
        if (outcome) doorway.refuse(exchange, outcome, held.push);
      } finally {
        await held.close();
      }
    },
  };
}
