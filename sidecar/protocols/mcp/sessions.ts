import { LRUCache } from "lru-cache";
import type { Json } from "#core/contract/json.ts";
import type { LegacyStream } from "./legacy.ts";
import { idKey } from "./messages.ts";
import type { OpenPost } from "./open-post.ts";
import type { PendingRequests } from "./pending-requests.ts";

const MAX_ISSUED = 10_000;
const MAX_PARKED = 1000;
const PARKED_MS = 3_600_000;

/** Names a session, within which request ids are unique. */
export const sessionKey = (url: URL, sessionId: unknown = ""): string => `${url.href} ${sessionId}`;

/** What outlasts one request in the pod's MCP sessions. */
export class Sessions {
  readonly #issued = new LRUCache<string, true>({ max: MAX_ISSUED });
  /** By the URL that their requests are POSTed to. */
  readonly #legacy = new Map<string, LegacyStream>();
  /** Requests whose answers will come on another stream: always on the legacy transport, and after a resumption. */
  readonly #parked = new LRUCache<string, PendingRequests>({
    max: MAX_PARKED,
    ttl: PARKED_MS,
    ttlAutopurge: true,
    dispose: (pending, _key, reason) => reason === "delete" || pending.lose("its answer never came"),
  });
  readonly #open = new Map<string, Set<OpenPost>>();

  opened(session: string, post: OpenPost): void {
    this.#open.set(session, (this.#open.get(session) ?? new Set()).add(post));
  }

  closed(session: string, post: OpenPost): void {
    const open = this.#open.get(session);
    if (open?.delete(post) && open.size === 0) this.#open.delete(session);
  }

  openIn(session: string): OpenPost[] {
    return [...(this.#open.get(session) ?? [])];
  }

  /** A server without sessions leaves its clients' ids free to collide. Every request that may be meant then ends. */
  cancel(session: string, id: Json | undefined): void {
    const meant = this.openIn(session).filter((post) => post.has(id));
    for (const post of meant) post.cancel(id, { certain: meant.length === 1 });
  }

  issued(session: string): void {
    this.#issued.set(session, true);
  }

  wasIssued(session: string): boolean {
    return this.#issued.has(session);
  }

  legacyStream(postedTo: URL): LegacyStream | undefined {
    return this.#legacy.get(postedTo.href);
  }

  openLegacy(postedTo: URL, stream: LegacyStream): void {
    this.#legacy.set(postedTo.href, stream);
  }

  /** A legacy session ends with its stream, and so do the calls that wait on it. */
  closeLegacy(postedTo: URL, stream: LegacyStream, cause: unknown): void {
    if (this.#legacy.get(postedTo.href) === stream) this.#legacy.delete(postedTo.href);
    for (const post of this.openIn(sessionKey(postedTo))) post.leaveIfUnsent();
    for (const pending of this.parkedIn(sessionKey(postedTo))) pending.lose(cause);
  }

  /** They stay until they are settled. */
  park(session: string, pending: PendingRequests): void {
    const keys = pending.unanswered.map(({ id }) => `${session} ${idKey(id)}`);
    for (const key of keys) this.#parked.set(key, pending);
    void pending.settled.then(() => {
      for (const key of keys) if (this.#parked.peek(key) === pending) this.#parked.delete(key);
    });
  }

  parked(session: string, id: Json | undefined): PendingRequests | undefined {
    return this.#parked.get(`${session} ${idKey(id)}`);
  }

  parkedIn(session: string): PendingRequests[] {
    const entries = [...this.#parked.entries()].filter(([key]) => key.startsWith(`${session} `));
    return [...new Set(entries.map(([, pending]) => pending))];
  }
}
