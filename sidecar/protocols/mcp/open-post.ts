import type { Json } from "#core/contract/json.ts";
import { Abort } from "#runtime/abort.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { idKey, isRequest, type Message } from "./messages.ts";
import { Progress } from "./progress.ts";

/** A POST whose call is not over, and the ways in which its client can give it up. */
export class OpenPost {
  readonly signal = new Abort();
  readonly progress = new Progress();
  /** The ids that are known to have been cancelled before they were sent. */
  readonly cancelled = new Set<string>();
  readonly #ids = new Set<string>();
  readonly #connection: AbortSignal;
  readonly #leave = (): void => this.signal.abort();
  #isSent = false;

  constructor({ signal }: Pick<Exchange, "signal">) {
    this.#connection = signal;
    if (signal.aborted) this.#leave();
    else signal.addEventListener("abort", this.#leave);
  }

  read(messages: Message[]): void {
    for (const request of messages.filter(isRequest)) {
      this.#ids.add(idKey(request.id));
      this.progress.track(request);
    }
  }

  has(id: Json | undefined): boolean {
    return this.#ids.has(idKey(id));
  }

  /** From here on, a cancellation is the server's business. */
  sent(): void {
    this.#isSent = true;
  }

  /** A batch runs whole or not at all, so one cancellation ends all of it. */
  cancel(id: Json | undefined, { certain }: { certain: boolean }): void {
    if (certain && !this.#isSent) this.cancelled.add(idKey(id));
    this.leaveIfUnsent();
  }

  leaveIfUnsent(): void {
    if (!this.#isSent) this.#leave();
  }

  /** The connection goes on to carry other requests, whose fate says nothing of this one. */
  releaseConnection(): void {
    this.#connection.removeEventListener("abort", this.#leave);
  }
}
