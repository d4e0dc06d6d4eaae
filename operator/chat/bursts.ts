import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ToolApproval } from "#crds/approval.ts";
import { keyOf } from "#kube/resources.ts";
import { burstCard } from "./cards.ts";
import type { Receiver } from "./receivers.ts";

const OPEN_MESSAGES = 3;
const GATHER_MS = 2000;

/** One agent's open requests to one person, as namespace/name. */
interface Burst {
  shown: Set<string>;
  grouped: Set<string>;
  summary?: { subject: string; ref: Promise<string>; count: number; updating?: boolean };
}

/** A person has at most a few open messages from one agent. The rest share one message, and wait for their turn. */
export class Bursts {
  readonly #bursts = new LRUCache<string, Burst>({ max: 10_000 });
  readonly #isOpen: (key: string) => boolean;

  constructor(isOpen: (key: string) => boolean) {
    this.#isOpen = isOpen;
  }

  /** False where the request is to have a message of its own. */
  async absorbs(approval: ToolApproval, receiver: Receiver, person: string): Promise<boolean> {
    const { origin, tier } = approval.spec.request;
    // An alert is not buried under ordinary requests.
    const key = JSON.stringify([receiver.settings.name, person, origin, tier]);
    const burst: Burst = this.#bursts.get(key) ?? { shown: new Set(), grouped: new Set() };
    const { shown, grouped } = burst;
    this.#bursts.set(key, burst);
    for (const members of [shown, grouped])
      for (const member of members) if (!this.#isOpen(member)) members.delete(member);
    // An edit wakes no phone, so each new burst gets a new message.
    if (grouped.size === 0) burst.summary = undefined;

    const own = keyOf(approval);
    if (shown.has(own) || shown.size < OPEN_MESSAGES) {
      shown.add(own);
      grouped.delete(own);
      return false;
    }
    grouped.add(own);
    const subject = burst.summary?.subject ?? randomUUID();
    const card = () => burstCard(origin, grouped.size, subject);
    burst.summary ??= { subject, count: grouped.size, ref: receiver.use((channel) => channel.send(person, card())) };
    const { summary } = burst;
    const ref = await summary.ref.catch((error) => {
      burst.summary = undefined;
      throw error;
    });
    if (summary.updating || summary.count === grouped.size) return true;
    summary.updating = true;
    setTimeout(() => {
      Object.assign(summary, { updating: false, count: grouped.size });
      receiver.use((channel) => channel.update(person, ref, card())).catch(() => undefined);
    }, GATHER_MS).unref();
    return true;
  }
}
