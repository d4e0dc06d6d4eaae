import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../capture/exchange.ts";
import type { Executor } from "../execute/executor.ts";
import type { Gate } from "../gate/gate.ts";
import type { RequestBody } from "./body.ts";

/** What every adapter works with. */
export interface Stages {
  gate: Gate;
  executor: Executor;
}

/** One protocol: it turns a request into a `Proposal`, and an `Outcome` into the protocol's own form of error. */
export interface Adapter {
  claims(exchange: Exchange, body: RequestBody): boolean | Promise<boolean>;
  /** Throws `InvalidInput`, before it asks the gate, if it cannot read the request. */
  serve(exchange: Exchange, body: RequestBody): Promise<void>;
  /** Answers a request that could not be read. */
  refuse(exchange: Exchange, outcome: Outcome, body: RequestBody): void | Promise<void>;
}
