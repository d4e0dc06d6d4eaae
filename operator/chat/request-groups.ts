import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ToolApproval } from "#crds/approval.ts";
import type { Origin } from "#crds/scalars.ts";
import { objectKey } from "#kube/resources.ts";
import { groupCard } from "./cards.ts";
import type { Receiver } from "./receivers.ts";

const OPEN_MESSAGES = 3;
const GATHER_MS = 2000;

/** A person has at most a few open messages from one agent. The rest share one message, and wait for their turn. */
export class RequestGroups {
  readonly #groups = new LRUCache<string, RequestGroup>({ max: 10_000 });
  readonly #isOpen: (key: string) => boolean;

  constructor(isOpen: (key: string) => boolean) {
    this.#isOpen = isOpen;
  }

  /** False where the request is to have a message of its own. */
  tryToGroup(approval: ToolApproval, receiver: Receiver, person: string): Promise<boolean> {
    const key = groupKey(approval, receiver.settings.name, person);
    const group = this.#groups.get(key) ?? new RequestGroup(approval.spec.request.origin, receiver, person);
    this.#groups.set(key, group);
    group.dropClosed(this.#isOpen);
    return group.tryToGroup(objectKey(approval));
  }

  /** For a request that closed while it was grouped. */
  closed(approval: ToolApproval, receiver: string, person: string): void {
    this.#groups.get(groupKey(approval, receiver, person))?.dropClosed(this.#isOpen);
  }
}

/** The tier counts, so that an alert is not buried under ordinary requests. */
const groupKey = ({ spec: { request } }: ToolApproval, receiver: string, person: string): string =>
  JSON.stringify([receiver, person, request.origin, request.tier]);

interface Summary {
  subject: string;
  ref: Promise<string>;
  count: number;
  updating?: boolean;
}

/** One agent's open requests to one person, as namespace/name. */
class RequestGroup {
  readonly #shown = new Set<string>();
  readonly #grouped = new Set<string>();
  readonly #origin: Origin;
  readonly #receiver: Receiver;
  readonly #person: string;
  #summary?: Summary;

  constructor(origin: Origin, receiver: Receiver, person: string) {
    this.#origin = origin;
    this.#receiver = receiver;
    this.#person = person;
  }

  dropClosed(isOpen: (key: string) => boolean): void {
    for (const members of [this.#shown, this.#grouped])
      for (const member of members) if (!isOpen(member)) members.delete(member);
    this.#recount();
  }

  async tryToGroup(key: string): Promise<boolean> {
    if (this.#shown.has(key) || this.#shown.size < OPEN_MESSAGES) {
      this.#shown.add(key);
      this.#grouped.delete(key);
      this.#recount();
      return false;
    }
    this.#grouped.add(key);
    this.#summary ??= this.#announce();
    this.#recount();
    await this.#summary?.ref.catch((error) => {
      this.#summary = undefined;
      throw error;
    });
    return true;
  }

  #announce(): Summary {
    const [subject, count] = [randomUUID(), this.#grouped.size];
    const card = groupCard(this.#origin, count, subject);
    return { subject, count, ref: this.#receiver.use((channel) => channel.send(this.#person, card)) };
  }

  /** Brings the shared message up to date, a moment later, so that many changes make one edit. */
  #recount(): void {
    const summary = this.#summary;
    if (!summary || summary.count === this.#grouped.size) return;
    summary.count = this.#grouped.size;
    // An edit wakes no phone, so the next group gets a new message.
    if (summary.count === 0) this.#summary = undefined;
    if (summary.updating) return;
    summary.updating = true;
    setTimeout(() => {
      summary.updating = false;
      const card = groupCard(this.#origin, summary.count, summary.subject);
      summary.ref
        .then((ref) => this.#receiver.use((channel) => channel.update(this.#person, ref, card)))
        .catch(() => undefined);
    }, GATHER_MS).unref();
  }
}
