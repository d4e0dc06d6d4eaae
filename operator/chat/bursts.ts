import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ToolApproval } from "#crds/approval.ts";
import { burstCard } from "./cards.ts";
import type { Receiver } from "./receivers.ts";

const BURST = { messages: 3, quietMs: 60_000, maxMs: 600_000, gatherMs: 2000 };

interface Burst {
  startedAt: number;
  /** The uids of the requests, in order. The first few get a message each. */
  members: Set<string | undefined>;
  subject: string;
  summary?: Promise<string>;
  updating?: boolean;
}

/** After a few requests from one agent, the rest share one message, which is edited as they come. */
export class Bursts {
  readonly #bursts = new LRUCache<string, Burst>({ max: 10_000, ttl: BURST.quietMs, updateAgeOnGet: true });

  /** False where the request is to have a message of its own. */
  async absorbs(
    { metadata: { uid }, spec: { request } }: ToolApproval,
    receiver: Receiver,
    person: string,
  ): Promise<boolean> {
    // An alert is not buried under ordinary requests.
    const key = JSON.stringify([receiver.settings.name, person, request.origin, request.tier]);
    const known = this.#bursts.get(key);
    const burst =
      known && Date.now() - known.startedAt < BURST.maxMs
        ? known
        : { startedAt: Date.now(), members: new Set<string | undefined>(), subject: randomUUID() };
    this.#bursts.set(key, burst);
    if ([...burst.members.add(uid)].indexOf(uid) < BURST.messages) return false;

    const card = () => burstCard(request.origin, burst.members.size - BURST.messages, burst.subject);
    const isNew = !burst.summary;
    burst.summary ??= receiver.use((channel) => channel.send(person, card()));
    const ref = await burst.summary.catch((error) => {
      burst.summary = undefined;
      throw error;
    });
    if (isNew || burst.updating) return true;
    burst.updating = true;
    setTimeout(() => {
      burst.updating = false;
      receiver.use((channel) => channel.update(person, ref, card())).catch(() => undefined);
    }, BURST.gatherMs).unref();
    return true;
  }
}
