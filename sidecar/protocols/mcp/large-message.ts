import type { JsonObject } from "#core/contract/json.ts";
import type { ResultStream } from "#core/decide/result.ts";
import { type Stop, withheld } from "../../pipeline/outcomes.ts";
import { Outline } from "./outline.ts";
import { currentChecks, findAnswered, type ResponseContext, tellWhoeverWaits } from "./server-messages.ts";

/** How much of a result the sequence detector and the trace get. */
const KEPT_BYTES = 64 * 1024;
const NOTHING = Buffer.alloc(0);

/** A server's message that is too large to hold. It is scanned as it passes, and matched to its request at its end. */
export class LargeMessage {
  /** Once set, nothing more is released. */
  stop?: Stop;
  readonly #context: ResponseContext;
  readonly #scanner?: ResultStream;
  readonly #outline = new Outline();
  readonly #beginning: Buffer[] = [];
  #bytes = 0;

  constructor(context: ResponseContext) {
    this.#context = context;
    this.#scanner = currentChecks(context).scanStream();
  }

  /** Gives what the agent may have now. `json` is the message's share of `bytes`, where an event frames it. */
  take(bytes: Buffer, json = bytes): Buffer {
    this.#outline.push(json);
    if (this.#bytes < KEPT_BYTES) this.#beginning.push(json.subarray(0, KEPT_BYTES - this.#bytes));
    this.#bytes += json.length;
    return this.#release((scanner) => scanner.push(bytes)) ?? bytes;
  }

  /** Gives what the scan had held back. */
  end(): Buffer {
    return this.#release((scanner) => scanner.end()) ?? NOTHING;
  }

  /** Ends the requests that it answered. Gives their outcomes, if it was withheld. */
  async settle(): Promise<JsonObject[]> {
    const summary = { bytes: this.#bytes, text: Buffer.concat(this.#beginning).toString() };
    const outcomes: JsonObject[] = [];
    const messages = this.#outline.messages();
    if (this.stop && messages.length === 0) tellWhoeverWaits(this.stop, "it is too large, and not JSON", this.#context);
    for (const message of messages) {
      const outcome = await findAnswered(message, this.#context)?.answerInOutline(message, summary, this.stop);
      if (outcome) outcomes.push(outcome);
    }
    return outcomes;
  }

  #release(scan: (scanner: ResultStream) => ReturnType<ResultStream["end"]>): Buffer | undefined {
    if (!this.#scanner) return undefined;
    const { bytes, withhold, findings } = scan(this.#scanner);
    if (withhold) this.stop ??= withheld(findings);
    return bytes;
  }
}
