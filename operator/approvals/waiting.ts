import { currentState } from "#core/approval/history.ts";
import { needsAgent } from "#core/approval/waiting.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ApprovalPorts } from "./ports.ts";

/** How often a replica says which requests it holds polls for, and how often the leader looks. */
export const WAITING_TICK_MS = 1000;
/** An agent counts as waiting for this long after its last poll: longer than a sidecar's backoff or a client's retry. */
export const WAITING_GRACE_MS = 8000;

type Ports = Pick<ApprovalPorts, "waiting" | "clock">;

/** The polls that one replica holds open. It tells the store of them all in one write each tick. */
export class OpenPolls {
  readonly #ports: Ports;
  readonly #polls = new Set<{ uid: string; ended: AbortSignal }>();

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  add(uid: string, ended: AbortSignal): void {
    this.#polls.add({ uid, ended });
    if (this.#polls.size === 1) void this.#announce();
  }

  async #announce(): Promise<void> {
    const { waiting, clock } = this.#ports;
    while (this.#polls.size > 0) {
      const announced = [...this.#polls];
      // The next tick tries again, and the leader reports a store that is down.
      await waiting.mark([...new Set(announced.map(({ uid }) => uid))], WAITING_GRACE_MS).catch(() => undefined);
      await clock.sleep(WAITING_TICK_MS);
      for (const poll of announced) if (poll.ended.aborted) this.#polls.delete(poll);
    }
  }
}

/** The leader's view of which agents wait, on any replica. */
export class WaitingAgents {
  readonly #ports: Ports;
  #uids = new Set<string | undefined>();
  /** After a restart or an outage of the store, sidecars get time to come back before silence means that they left. */
  #trustedFrom = Number.POSITIVE_INFINITY;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  async refresh(): Promise<void> {
    const { waiting, clock } = this.#ports;
    try {
      this.#uids = new Set(await waiting.list());
      this.#trustedFrom = Math.min(this.#trustedFrom, clock.now().getTime() + WAITING_GRACE_MS);
    } catch (error) {
      this.#trustedFrom = Number.POSITIVE_INFINITY;
      throw error;
    }
  }

  has({ metadata, spec: { request }, status }: ToolApproval): boolean {
    const now = this.#ports.clock.now().getTime();
    const isAboutToPoll = request.hold !== undefined && now < Date.parse(request.requestedAt) + WAITING_GRACE_MS;
    const mayComeBack = status?.agentWaiting === true && now < this.#trustedFrom;
    return this.#uids.has(metadata.uid) || isAboutToPoll || mayComeBack;
  }

  /** Whether its status says otherwise. */
  isOutdated(approval: ToolApproval): boolean {
    const shown = approval.status?.agentWaiting;
    if (shown === undefined || shown === this.has(approval)) return false;
    return needsAgent(currentState(approval, this.#ports.clock.now()));
  }
}
