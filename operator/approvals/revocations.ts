import { isFinished } from "#core/approval/history.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Token } from "#core/contract/token.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { Log } from "#runtime/log.ts";
import { findToken, observeToken } from "./observe.ts";
import type { ApprovalPorts } from "./ports.ts";

const SWEEP_INTERVAL_MS = 60_000;
const RETRY_MS = 500;

type Ports = Pick<ApprovalPorts, "approvals" | "tokens" | "digestKey" | "clock"> & { log: Pick<Log, "error"> };

/** Takes back the tokens of revoked and deleted approvals. Every replica does, so that this never waits for a leader. */
export class Revocations {
  readonly #ports: Ports;
  #failing = false;
  #sweepAt = 0;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** Resolves after a first sweep, for what ended while no replica ran. If that fails, it is tried again soon. */
  async start(signal: AbortSignal): Promise<void> {
    this.#ports.approvals.follow(signal, (now, before) =>
      this.#onChange(now, before).catch((error) => this.#fail(error)),
    );
    await this.#sweep();
    void this.#keepSweeping(signal);
  }

  async #onChange(now: ToolApproval | undefined, before: ToolApproval | undefined): Promise<void> {
    if (now?.spec.revoked) {
      const [first] = await observeToken(this.#ports, now);
      if (first?.type === "storeFailed") throw new Error(first.cause);
    }
    const orphan = !now && before && !isFinished(before) && findToken(this.#ports, before);
    if (orphan) await this.#ports.tokens.retire(orphan);
  }

  async #keepSweeping(signal: AbortSignal): Promise<void> {
    const { clock } = this.#ports;
    for (await clock.sleep(RETRY_MS, signal); !signal.aborted; await clock.sleep(RETRY_MS, signal))
      if (this.#failing || clock.now().getTime() >= this.#sweepAt) await this.#sweep();
  }

  async #sweep(): Promise<void> {
    const { tokens, clock } = this.#ports;
    try {
      for (const token of await tokens.list()) if (await this.#hasEnded(token)) await tokens.retire(token);
      this.#failing = false;
      this.#sweepAt = clock.now().getTime() + SWEEP_INTERVAL_MS;
    } catch (error) {
      this.#fail(error);
    }
  }

  async #hasEnded({ origin: { namespace }, approval: { name, uid } }: Token): Promise<boolean> {
    const { approvals } = this.#ports;
    const stands = (approval?: ToolApproval): boolean => approval?.metadata.uid === uid && !approval.spec.revoked;
    // The copy may not show a new approval yet.
    return !stands(approvals.cached(namespace, name)) && !stands(await approvals.fetch(namespace, name));
  }

  #fail(error: unknown): void {
    if (!this.#failing)
      this.#ports.log.error({ cause: errorMessage(error) }, "the tokens of ended approvals cannot be taken back yet");
    this.#failing = true;
  }
}
