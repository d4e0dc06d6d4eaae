import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Charge } from "#core/contract/decision.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { CountAnswer, CountRequest, Credit } from "#core/contract/limit.ts";
import { allCharges, denies, describeExcess, type Excess, limitId, pastLimits } from "#core/decide/limits.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import type { OperatorClient } from "../link/operator-client.ts";
import type { RecordQueue } from "../link/record-queue.ts";
import type { Authority } from "./authority.ts";
import type { InterruptedCall } from "./codec.ts";
import type { JudgedCall } from "./judged-call.ts";
import { overLimit, type Stop, unavailable } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

/** For each of two attempts. An audit must not hold traffic up for long. */
const PATIENCE_MS = { binding: 4000, audited: 500 };
const MAX_REMEMBERED = 10_000;

export interface LimitPorts {
  operator: Pick<OperatorClient, "count" | "withdraw">;
  records: Pick<RecordQueue, "report">;
  clock: Clock;
  log: Log;
}

/** The call as it stands under its limits. `gated` says that one of them now asks for a person. */
export type Limited = { judged: JudgedCall; gated: boolean } | { stop: Stop };

/** By limit. */
type Credits = Map<string, Credit>;

interface Attempt {
  dryRun: boolean;
  /** Whether a person has allowed this very call, which takes it past the limits that gate. */
  approved: boolean;
}

/** Counts calls against their limits, at the operator. A call is counted when it is about to run, and never uncounted. */
export class Limits {
  readonly #ports: LimitPorts;
  readonly #counted = new WeakMap<Trace, Credits>();
  /** What proposals and interrupted calls have paid for the calls that they become. Losing it only counts those again. */
  readonly #paid = new LRUCache<string, Credits>({ max: MAX_REMEMBERED });
  /** The requests that limits have caused, by digest. */
  readonly #asked = new LRUCache<string, string>({ max: MAX_REMEMBERED });

  constructor(ports: LimitPorts) {
    this.#ports = ports;
  }

  /** Counts a call that needs nothing else. One that needs authority is only looked at, so that it uses nothing as it waits. */
  async check(judged: JudgedCall, trace: Trace, willSpend: boolean): Promise<Limited> {
    // A blocked call must raise its alert, whatever the count says.
    if (judged.decision.action === "block") return { judged, gated: false };
    return this.#count(judged, trace, { dryRun: willSpend || judged.needsAuthority, approved: false });
  }

  /** Counts a call that has spent its authority. Others may have taken its room since it was looked at. */
  async settle(judged: JudgedCall, authority: Authority, wasGated: boolean, trace: Trace): Promise<Limited> {
    const { records, clock } = this.#ports;
    const approved = wasGated || authority.kind === "token";
    const limited = await this.#count(judged, trace, { dryRun: false, approved });
    if ("stop" in limited && authority.uid) {
      const approval = { name: authority.approval.name, uid: authority.uid };
      records.report({ approval, result: "unsent", finishedAt: clock.now().toISOString() });
    }
    return limited;
  }

  /** A limit has put this call to a person. */
  asked({ shown }: JudgedCall, request: string): void {
    this.#asked.set(shown.argumentDigest, request);
  }

  /** The server asks for more before it acts, and the call that answers is the same act. */
  interrupted(judged: JudgedCall, call: InterruptedCall, trace: Trace): void {
    const credits = this.#counted.get(trace);
    if (credits) this.#paid.set(judged.continuationDigest(call), credits);
  }

  async #count(judged: JudgedCall, trace: Trace, { dryRun, approved }: Attempt): Promise<Limited> {
    const entries = judged.call.internal ? [] : allCharges(judged.decision).filter(({ binds }) => binds || !dryRun);
    if (entries.length === 0) return { judged, gated: false };

    const mustFit = entries.map(({ charge, binds }) => binds && (!approved || denies(charge)));
    const isUncountable = entries.some(({ charge }, index) => mustFit[index] && charge.amount === undefined);
    const paid = this.#paidFor(judged, trace);
    const charges = entries.map(({ charge }, index) => ({
      policy: charge.limit.policy,
      name: charge.limit.entry.name,
      amount: charge.amount ?? 0,
      mustFit: mustFit[index] ?? true,
      credit: draw(paid, charge),
    }));
    const binds = entries.some((entry) => entry.binds);
    const answer = await this.#ask({ id: randomUUID(), dryRun: dryRun || isUncountable, charges }, binds);
    if (!answer?.counted) for (const [index, { charge }] of entries.entries()) giveBack(paid, charge, charges[index]);
    if (!answer) return binds ? { stop: uncounted() } : { judged, gated: false };
    if (answer.counted) this.#remember(judged, entries, answer, trace, approved);

    const now = this.#ports.clock.now().getTime();
    const excesses = entries.flatMap(({ charge, binds }, index) => {
      const { fits, freesInMs } = answer.standings[index] ?? {};
      if ((fits && charge.amount !== undefined) || (binds && !mustFit[index])) return [];
      const freesAt = freesInMs === undefined || charge.amount === undefined ? undefined : new Date(now + freesInMs);
      return { charge, freesAt, binds };
    });
    return this.#rule(judged, excesses, trace);
  }

  async #rule(before: JudgedCall, excesses: (Excess & { binds: boolean })[], trace: Trace): Promise<Limited> {
    if (excesses.length === 0) return { judged: before, gated: false };
    const judged = trace.judged(await before.withDecision(pastLimits(before.decision, excesses)));
    const binding = excesses.filter(({ binds }) => binds);
    const waitMs = ({ freesAt }: Excess): number =>
      freesAt ? freesAt.getTime() - this.#ports.clock.now().getTime() : Number.POSITIVE_INFINITY;
    const [denial] = binding.filter(({ charge }) => denies(charge)).sort((a, b) => waitMs(b) - waitMs(a));
    return denial ? { stop: overLimit(describeExcess(denial), waitMs(denial)) } : { judged, gated: binding.length > 0 };
  }

  /** Absent if the count cannot be read. A second attempt has the same id, so a lost answer does not count twice. */
  #ask(request: CountRequest, binds: boolean): Promise<CountAnswer | undefined> {
    const { operator, log } = this.#ports;
    const attempt = () => operator.count(request, binds ? PATIENCE_MS.binding : PATIENCE_MS.audited);
    return attempt()
      .catch(attempt)
      .catch((error) => void log.error({ cause: errorMessage(error) }, "a limit could not be counted"));
  }

  #paidFor(judged: JudgedCall, { source }: Trace): Credits | undefined {
    const { continues } = judged.call;
    const interrupted = continues && this.#paid.get(judged.continuationDigest(continues));
    return interrupted ?? (source?.traceId === undefined ? undefined : this.#paid.get(source.traceId));
  }

  #remember(judged: JudgedCall, entries: { charge: Charge }[], answer: CountAnswer, trace: Trace, approved: boolean) {
    const credits: Credits = new Map(
      entries.map(({ charge }, index) => [
        limitId(charge),
        { slot: answer.standings[index]?.slot ?? 0, amount: charge.amount ?? 0 },
      ]),
    );
    if (judged.call.request.via === "agent") this.#paid.set(trace.id, credits);
    else this.#counted.set(trace, credits);

    // The limit has freed up and the call runs, so nobody must be left to approve it a second time.
    const request = this.#asked.size > 0 ? this.#asked.get(judged.shown.argumentDigest) : undefined;
    if (request === undefined) return;
    this.#asked.delete(judged.shown.argumentDigest);
    if (approved) return;
    const { operator, log } = this.#ports;
    operator
      .withdraw(request)
      .catch((error) => log.error({ request, cause: errorMessage(error) }, "a request stays open"));
  }
}

const uncounted = (): Stop => unavailable("limit-unavailable", "a limit applies to it, and its count cannot be read");

/** Credit is taken before the operator is asked, so that racing calls cannot share it. */
function draw(paid: Credits | undefined, charge: Charge): Credit | undefined {
  const credit = paid?.get(limitId(charge));
  if (!credit) return undefined;
  const amount = Math.min(credit.amount, charge.amount ?? 0);
  credit.amount -= amount;
  return { slot: credit.slot, amount };
}

function giveBack(paid: Credits | undefined, charge: Charge, drawn?: { credit?: Credit }): void {
  const credit = paid?.get(limitId(charge));
  if (credit) credit.amount += drawn?.credit?.amount ?? 0;
}
