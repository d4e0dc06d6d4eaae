import { hash } from "node:crypto";
import type { Writable } from "node:stream";
import { HEARTBEAT_SECONDS, type Snapshot, type StreamMessage } from "#core/contract/link.ts";
import { remembered } from "#core/contract/memo.ts";
import type { Identity } from "./identity.ts";

/** A sidecar that reads nothing for this much is cut off, and gets the newest snapshot when it comes back. */
const MAX_UNREAD_BYTES = 8 * 2 ** 20;
/** About what it takes a replica to let one sidecar in. */
const ADMISSION_MS = 1;

export interface Subscriber {
  identity: Identity;
  stream: Writable;
  isFirstRelease: boolean;
  /** The hash of its last snapshot. */
  sent?: string;
}

const ALL = "";
const scopeOf = (namespace = ALL, pod?: string): string => (pod === undefined ? namespace : `${namespace}/${pod}`);

/** The open streams, each of which can be found by its namespace and by its pod. */
export class Subscribers {
  readonly #byScope = new Map<string, Set<Subscriber>>();

  get size(): number {
    return this.#byScope.get(ALL)?.size ?? 0;
  }

  /** With no namespace, all of them. */
  in(namespace?: string, pod?: string): Iterable<Subscriber> {
    return this.#byScope.get(scopeOf(namespace, pod)) ?? [];
  }

  /** It stays until its stream closes. */
  add(subscriber: Subscriber): void {
    const { identity, stream } = subscriber;
    const { namespace } = identity.origin;
    const scopes = [ALL, scopeOf(namespace), scopeOf(namespace, identity.pod().metadata.name)];
    for (const scope of scopes) this.#byScope.set(scope, (this.#byScope.get(scope) ?? new Set()).add(subscriber));
    // Each has its own timer, so that a fleet's heartbeats do not fall into one moment.
    const heartbeats = setInterval(() => {
      const heartbeat: StreamMessage = { type: "heartbeat", spreadMs: this.size * ADMISSION_MS };
      write(stream, `${JSON.stringify(heartbeat)}\n`);
    }, HEARTBEAT_SECONDS * 1000);
    stream.once("close", () => {
      clearInterval(heartbeats);
      for (const scope of scopes) {
        const members = this.#byScope.get(scope);
        if (members?.delete(subscriber) && members.size === 0) this.#byScope.delete(scope);
      }
    });
  }
}

/** Unless it is the one that the subscriber has. */
export function sendSnapshot(subscriber: Subscriber, snapshot: Snapshot): void {
  const line = encodeSnapshot(snapshot);
  const digest = hash("sha256", line, "base64");
  if (digest !== subscriber.sent) write(subscriber.stream, line);
  subscriber.sent = digest;
}

const encodePolicy = remembered((policy: object) => Buffer.from(JSON.stringify(policy)));
const [COMMA, CLOSING] = [Buffer.from(","), Buffer.from("]}\n")];

/** Policies are most of a snapshot, and each is encoded once for all the pods that it selects. */
function encodeSnapshot({ policies, ...own }: Snapshot): Buffer {
  const opening = Buffer.from(`${JSON.stringify(own).slice(0, -1)},"policies":[`);
  return Buffer.concat([opening, ...policies.flatMap((policy) => [COMMA, encodePolicy(policy)]).slice(1), CLOSING]);
}

function write(stream: Writable, line: string | Buffer): void {
  if (stream.writableLength > MAX_UNREAD_BYTES) stream.destroy();
  else if (!stream.writableEnded) stream.write(line);
}
