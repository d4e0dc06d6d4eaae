import type { Answer } from "#core/contract/link.ts";
import { Backoff } from "#runtime/backoff.ts";
import type { Clock } from "#runtime/clock.ts";
import { type OperatorClient, OperatorRefusal } from "./operator-client.ts";

const POLL_MS = 25_000;
const RETRY_MS = { first: 250, cap: 5000 };
/** An approval soon runs out, so it waits only this long for the decisions on other calls. */
const OTHERS_MS = 5000;

export type Decided = Exclude<Answer, { state: "pending" }>;

export interface Awaited {
  /** The request for approval. */
  name: string;
  /** Past this time it is looked at, and not waited for. */
  until: Date;
}

/** Waits for people's decisions, through any restart of the operator. While it does, approvers see that the agent waits. */
export class Decisions {
  readonly #operator: Pick<OperatorClient, "wait">;
  readonly #clock: Clock;

  constructor(operator: Pick<OperatorClient, "wait">, clock: Clock) {
    this.#operator = operator;
    this.#clock = clock;
  }

  /** Absent if it is still pending. Throws `OperatorRefusal` if it is approved and could not take effect in time. */
  async wait({ name, until }: Awaited, signal: AbortSignal): Promise<Decided | undefined> {
    const left = (): number => Math.max(0, until.getTime() - this.#clock.now().getTime());
    const backoff = new Backoff(RETRY_MS.first, RETRY_MS.cap);
    let obstacle: OperatorRefusal | undefined;
    do {
      try {
        const answer = await this.#operator.wait(name, Math.min(left(), POLL_MS), signal);
        if (answer.state !== "pending") return answer;
        backoff.reset();
      } catch (error) {
        const refusal = error instanceof OperatorRefusal ? error : undefined;
        if (refusal?.status === 404) return { state: "closed", approval: { namespace: "", name }, reason: "withdrawn" };
        if (refusal?.reason === "approval-not-in-effect") obstacle = refusal;
        await this.#clock.sleep(Math.min(left(), backoff.next()), signal);
      }
    } while (left() > 0 && !signal.aborted);
    if (obstacle) throw obstacle;
    return undefined;
  }

  /** Gives the answer to each that is decided, by its name. */
  async waitForAll(awaited: Awaited[], given: AbortSignal): Promise<Map<string, Decided>> {
    const answers = new Map<string, Decided>();
    const enough = new AbortController();
    const signal = AbortSignal.any([given, enough.signal]);
    await Promise.all(
      awaited.map(async (one) => {
        const answer = await this.wait(one, signal).catch(() => undefined);
        if (answer) answers.set(one.name, answer);
        if (answer?.state === "approved" || answer?.state === "edited")
          void this.#clock.sleep(OTHERS_MS, signal).then(() => enough.abort());
      }),
    );
    enough.abort();
    return answers;
  }
}
