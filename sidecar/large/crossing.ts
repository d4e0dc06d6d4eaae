import { setImmediate as nextTurn } from "node:timers/promises";
import { types } from "node:util";
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { ExactNumber } from "#core/contract/json.ts";
import { Gap, isContainer, type Members, type Place, placeOf, type Step } from "./parked.ts";
import { inBatches } from "./slices.ts";

/** From this length on, a text travels apart from its value. */
const LONG_TEXT = 1024;

/** A structured clone would empty an exact number, turn a Buffer into a plain array of bytes, and load what is parked. */
type Special =
  | { exact: string }
  | { text: number }
  | { bytes: Uint8Array }
  | { gap: Pick<Gap, "path" | "shape"> }
  | { source: number; path: Step[] };

/** A value on its way to the other thread. A clone keeps identity, so each `holder` is still a part of `root`. */
export interface Packed {
  root: [unknown];
  patches: { holder: Members; key: Step; special: Special }[];
}

export interface Luggage {
  /** Copies of the value's Buffers, which are to be transferred. */
  buffers: ArrayBuffer[];
  /** Where its parked parts come from. */
  places: Place[];
  /** Its long texts, for `sendTexts`. */
  texts: string[];
}

/** To copy megabytes in one message would hold up the main thread, so each end copies a batch in a turn. */
export async function sendTexts(texts: string[]): Promise<MessagePort> {
  const { port1, port2 } = new MessageChannel();
  for (const batch of inBatches(texts, ({ length }) => length)) {
    port1.postMessage(batch);
    await nextTurn();
  }
  port1.close();
  return port2;
}

export async function takeTexts(port: MessagePort): Promise<string[]> {
  const batches: string[][] = [];
  for (let taken = receiveMessageOnPort(port); taken; taken = receiveMessageOnPort(port)) {
    batches.push(taken.message);
    await nextTurn();
  }
  port.close();
  return batches.flat();
}

/** Only the containers that hold something special are copied, and each once, so that what was shared stays shared. */
export function pack(value: unknown, luggage: Luggage): Packed {
  const patches: Packed["patches"] = [];
  const copies = new Map<Members, Members>();

  function specialAt(holder: Members, key: Step): Special | undefined {
    const place = placeOf(holder, key);
    if (place) {
      luggage.places.push(place);
      return { source: place.source.id, path: place.path };
    }
    const member = holder[key];
    if (typeof member === "string")
      return member.length < LONG_TEXT ? undefined : { text: luggage.texts.push(member) - 1 };
    if (member instanceof ExactNumber) return { exact: String(member) };
    if (member instanceof Gap) return { gap: member };
    if (!Buffer.isBuffer(member)) return undefined;
    const bytes = new Uint8Array(member);
    luggage.buffers.push(bytes.buffer);
    return { bytes };
  }

  function packed(container: Members): Members {
    let copy = copies.get(container);
    if (copy) return copy;
    const keys = Object.keys(container);
    const copied = (): Members => {
      copy ??= shallowCopy(container, keys);
      copies.set(container, copy);
      return copy;
    };
    for (const key of keys) {
      const special = specialAt(container, key);
      const member = special ? null : container[key];
      const inner = isContainer(member) ? packed(member) : member;
      if (special || !Object.is(inner, member)) copied()[key] = inner;
      if (special) patches.push({ holder: copied(), key, special });
    }
    // A Proxy cannot be cloned.
    return types.isProxy(container) ? copied() : (copy ?? container);
  }

  return { root: packed([value] as never) as never, patches };
}

function shallowCopy(container: Members, keys: string[]): Members {
  const member = (key: string): unknown => (placeOf(container, key) ? null : container[key]);
  return Array.isArray(container)
    ? (keys.map(member) as never)
    : Object.fromEntries(keys.map((key) => [key, member(key)]));
}

export interface Arrival {
  texts: string[];
  /** On the main thread, for an outline. */
  fillGap?(holder: Members, key: Step, gap: Gap): void;
  /** On the worker, for what the main thread had parked. */
  fetch?(source: number, path: Step[]): unknown;
}

/** Gives the value in an array, since to resolve a promise with a parked value would load it. */
export function unpack({ root, patches }: Packed, { texts, fillGap, fetch }: Arrival): [unknown] {
  for (const { holder, key, special } of patches) {
    if ("exact" in special) holder[key] = new ExactNumber(special.exact);
    else if ("text" in special && special.text < texts.length) holder[key] = texts[special.text];
    else if ("bytes" in special) holder[key] = Buffer.from(special.bytes.buffer);
    else if ("gap" in special && fillGap) fillGap(holder, key, special.gap);
    else if ("source" in special && fetch) holder[key] = fetch(special.source, special.path);
    else throw new Error("a part of a large value is missing");
  }
  return root;
}
