import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { indeterminate, unscannable } from "../../gate/outcomes.ts";
import type { Permit } from "../../gate/permit.ts";
import { type SseEvent, sseText } from "../sse.ts";
import type { Catalog } from "./catalog.ts";
import { type Flight, screen } from "./flight.ts";
import { idKey } from "./messages.ts";

const MAX_PARKED = 1000;
const PARKED_MS = 3_600_000;

/** Where messages from a server arrive. */
export interface Inlet {
  server: URL;
  /** Names the session, within which request ids are unique. */
  session: string;
  /** The permit of the request that this is the response to. */
  permit: Permit;
  flight?: Flight;
}

/** Reads what servers send: it matches answers to the calls that wait for them, and scans everything. */
export class Inbound {
  readonly #catalog: Catalog;
  /** Calls whose answers will come on another stream: always on the legacy transport, and after a resumption. */
  readonly #parked = new LRUCache<string, Flight>({
    max: MAX_PARKED,
    ttl: PARKED_MS,
    ttlAutopurge: true,
    dispose: (flight, _key, reason) => {
      if (reason === "delete") return;
      flight.permit.stop({ result: "unknown" }, indeterminate("no-answer", "its answer never came"));
    },
  });

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  park(session: string, flight: Flight): void {
    for (const { id } of flight.unanswered) this.#parked.set(`${session} ${idKey(id)}`, flight);
  }

  /** Takes out the session's parked calls, or only the one given. */
  unpark(session: string, only?: Flight): Flight[] {
    const entries = [...this.#parked.entries()].filter(
      ([key, flight]) => key.startsWith(`${session} `) && (only ?? flight) === flight,
    );
    for (const [key] of entries) this.#parked.delete(key);
    return [...new Set(entries.map(([, flight]) => flight))];
  }

  /** What the agent may see of an event. */
  event(inlet: Inlet, { raw, message }: SseEvent): Buffer | string {
    if (!message?.data) return raw;
    const [first = "", ...others] = this.texts(inlet, message.data);
    return first === message.data ? raw : [first, ...others].map((data) => sseText({ ...message, data })).join("");
  }

  /** What the agent may see of a body or of an event's data: the same text where that is all of it. */
  texts(inlet: Inlet, text: string): string[] {
    let value: Json;
    try {
      value = parseJson(text);
    } catch (error) {
      if (/^[\s[]*\{/.test(text) && text.includes('"jsonrpc"'))
        return this.#unreadable(inlet, text, errorMessage(error));
      const shown = this.#unrelated(inlet, text);
      return typeof shown === "string" ? [shown] : [];
    }
    const items = Array.isArray(value) ? value : [value];
    const shown = items.map((item) => this.#message(inlet, item, text.length));
    if (shown.every((item, index) => item === items[index])) return [text];
    const kept = shown.filter((item) => item !== undefined);
    return kept.length === 0 ? [] : [stringifyJson(Array.isArray(value) ? kept : (kept[0] as Json))];
  }

  /** A client may read what could not be read here, so it is withheld, and whoever it may have answered is told. */
  #unreadable({ permit, flight, session }: Inlet, text: string, cause: string): string[] {
    if (!permit.ruleset) {
      flight?.landUnread();
      return [text];
    }
    const unsure = indeterminate("unreadable-answer", `a message from its server cannot be scanned: ${cause}`);
    const replies = flight
      ? flight.abandon(permit.stop({ result: "succeeded" }, unscannable(cause)))
      : this.unpark(session).flatMap((parked) => parked.abandon(parked.permit.stop({ result: "unknown" }, unsure)));
    return replies.map((reply) => stringifyJson(reply));
  }

  #message(inlet: Inlet, message: Json, bytes: number): Json | undefined {
    if (inlet.flight?.awaits(message)) return inlet.flight.land(message, bytes);
    if (!isJsonObject(message)) return this.#unrelated(inlet, message);
    const key = `${inlet.session} ${idKey(message.id)}`;
    const parked = this.#parked.get(key);
    if (parked?.awaits(message)) {
      this.#parked.delete(key);
      return parked.land(message, bytes);
    }
    if (message.method === "notifications/tools/list_changed") this.#catalog.outdate(inlet.server);
    return this.#unrelated(inlet, message);
  }

  /** Notifications and a server's own requests reach the model too. One that may not is dropped. */
  #unrelated({ permit }: Inlet, value: Json): Json | undefined {
    const scan = screen(value, permit);
    if (scan.verdict === "pass") return value;
    return scan.verdict === "mask" ? scan.value : undefined;
  }
}
