import type { Decision } from "#core/contract/decision.ts";
import type { Json } from "#core/contract/json.ts";
import type { ApprovalRef, Outcome } from "#core/contract/outcome.ts";
import type { CallRecord } from "#core/contract/record.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Sequel } from "./handoffs.ts";
import type { Stop } from "./outcomes.ts";

declare const madeByTheGate: unique symbol;

/** How a permitted call ended. */
export interface Ending {
  result: NonNullable<CallRecord["execution"]>["result"];
  status?: number;
  /** The size of the result. */
  bytes?: number;
  /** The result, or its beginning. The sequence detector remembers it, and the trace keeps a redacted excerpt. */
  text?: string;
  /** What was forwarded unread. */
  uninspected?: string;
  /** The server asked for more before it acts, and the same call may come back once with this state. */
  continuation?: Json;
}

/** Leave to forward one call, once. Only the gate makes one, and the executor forwards nothing without one. */
export interface Permit {
  readonly [madeByTheGate]: true;
  readonly decision: Decision;
  readonly traceId: string;
  /** The rules by which to scan the result. Absent where no policy enforces, so that the result goes as it is. */
  readonly ruleset?: Ruleset;
  /** Set where a person's approval was spent on this call. */
  readonly approval?: ApprovalRef;
  /** For the server, where the agent's own trace passes through CB4A's span. */
  readonly traceparent?: string;
  /** Throws the second time. */
  use(): void;
  /** Writes the call's record. Only the first ending counts. */
  finish(ending: Ending): void;
  /** Ends a proposal that the agent runs itself. */
  release(sequel?: Sequel): void;
  /** Adds to the trace what the application says came of the call. */
  report(text: string): void;
  /** Ends a call whose result the agent does not get, and gives what it gets instead. */
  stop(ending: Ending, stop: Stop): Outcome;
}

export type Verdict = { permit: Permit; outcome?: undefined } | { outcome: Outcome; permit?: undefined };
