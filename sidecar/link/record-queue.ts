import { randomUUID } from "node:crypto";
import { errorMessage } from "#core/contract/errors.ts";
import type { ExecutionReport } from "#core/contract/link.ts";
import type { SidecarRecord, SidecarStart } from "#core/contract/record.ts";
import { Backoff, pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import { type OperatorClient, OperatorRefusal } from "./operator-client.ts";
import type { RecordCount } from "./record-count.ts";

export const MAX_WAITING_BYTES = 16 * 2 ** 20;
const BATCH_BYTES = 512 * 1024;
const LINGER_MS = 200;

const COMMA = Buffer.from(",");

/** A `RecordBatch` as JSON. */
function encodeBatch(records: Buffer[], gaps: number, start: SidecarStart): Buffer {
  const opening = Buffer.from(`{"id":"${randomUUID()}","gaps":${gaps},"start":${JSON.stringify(start)},"records":[`);
  return Buffer.concat([opening, ...records.flatMap((record) => [COMMA, record]).slice(1), Buffer.from("]}")]);
}

/** Carries records to the operator in the background. While it is away they wait, and what cannot wait is counted. */
export class RecordQueue {
  /** Every record that was ever dropped. */
  lost = 0;
  readonly #operator: Pick<OperatorClient, "record" | "report">;
  readonly #count: RecordCount;
  readonly #log: Log;
  /** As JSON, outside the heap, which spares the garbage collector. When room runs out, records of plain reads go first. */
  readonly #waiting = { notable: [] as Buffer[], routine: [] as Buffer[] };
  readonly #reports = new Set<Promise<void>>();
  readonly #unbuilt: (() => SidecarRecord)[] = [];
  #bytes = 0;
  #gaps = 0;
  /** What the operator has been told of this run. */
  #told = { numbered: 0, goodbye: false };
  #closed = false;
  #sending?: Promise<void>;

  constructor(operator: Pick<OperatorClient, "record" | "report">, count: RecordCount, log: Log) {
    this.#operator = operator;
    this.#count = count;
    this.#log = log;
    // The first batch says hello.
    this.#wake();
  }

  get waitingBytes(): number {
    return this.#bytes;
  }

  /** Gives a number to a record that is still to come. If it never does, the operator counts a gap. */
  reserve(): void {
    this.#count.increment();
    this.#wake();
  }

  /** Supplies a reserved record. It is built once the agent has its answer. */
  fill(build: () => SidecarRecord): void {
    if (this.#unbuilt.push(build) === 1) setImmediate(() => this.#build());
  }

  record(build: () => SidecarRecord): void {
    this.reserve();
    this.fill(build);
  }

  /** How an approved call ended. It goes at once, because a person may be watching. */
  report(execution: ExecutionReport): void {
    this.retry(() => this.#operator.report(execution));
  }

  /** Sends a message in the background, until the operator has it. */
  retry(send: () => Promise<void>): void {
    const delivery = this.#deliver(send).then(() => {
      this.#reports.delete(delivery);
    });
    this.#reports.add(delivery);
  }

  /** Sends what waits, and then says goodbye. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#build();
    await Promise.all([this.#sending, ...this.#reports]);
  }

  /** A record that cannot be built is a gap. */
  #build(): void {
    for (const build of this.#unbuilt.splice(0)) {
      try {
        const record = build();
        const json = Buffer.from(JSON.stringify(record));
        const routine = record.kind === "call" && record.call.tier === 1 && !record.outcome;
        this.#waiting[routine ? "routine" : "notable"].push(json);
        this.#bytes += json.length;
        if (this.#bytes > MAX_WAITING_BYTES) this.#shed();
      } catch (error) {
        this.#lose(1, errorMessage(error));
      }
    }
    this.#wake();
  }

  #wake(): void {
    if (!this.#told.goodbye) this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    do {
      if (this.#bytes < BATCH_BYTES) await pause(LINGER_MS);
      const records = this.#take([this.#waiting.notable, this.#waiting.routine], BATCH_BYTES);
      this.#told = { numbered: this.#count.start.numbered, goodbye: this.#closed && this.#bytes === 0 };
      const batch = encodeBatch(records, this.#gaps, { ...this.#count.start, ...this.#told });
      this.#gaps = 0;
      const stored = await this.#deliver(() => this.#operator.record(batch));
      if (!stored && records.length > 0) this.#lose(records.length, "the operator refused them");
    } while (!this.#told.goodbye && this.#hasNews());
    this.#sending = undefined;
  }

  #hasNews(): boolean {
    return this.#bytes > 0 || this.#gaps > 0 || this.#closed || this.#count.start.numbered > this.#told.numbered;
  }

  /** Tries until it works. False if the operator refuses the message itself, which no retry would mend. */
  async #deliver(send: () => Promise<void>): Promise<boolean> {
    for (const backoff = new Backoff(250, 5000); ; await backoff.wait()) {
      try {
        await send();
        return true;
      } catch (error) {
        if (!(error instanceof OperatorRefusal && [400, 404, 409, 413].includes(error.status))) continue;
        this.#log.error({ cause: error.message }, "the operator refused a record");
        return false;
      }
    }
  }

  #shed(): void {
    const dropped = this.#take([this.#waiting.routine, this.#waiting.notable], MAX_WAITING_BYTES / 16);
    this.#lose(dropped.length, "there is no room for them to wait");
  }

  /** Removes the oldest records, from the first queue and then the next, until they fill `room`. */
  #take(queues: Buffer[][], room: number): Buffer[] {
    let bytes = 0;
    const taken = queues.flatMap((queue) => {
      let count = 0;
      while (count < queue.length && bytes < room) bytes += (queue[count++] as Buffer).length;
      return queue.splice(0, count);
    });
    this.#bytes -= bytes;
    return taken;
  }

  #lose(count: number, cause: string): void {
    this.#gaps += count;
    this.lost += count;
    this.#log.error({ count, cause }, "records were lost");
  }
}
