import { ExactNumber } from "#core/contract/json.ts";

/**
 * A large body is parsed on the worker thread, and the main thread gets an outline of it in which the heavy parts are
 * parked. A parked part can be handed on, and back to the worker, for nothing. Code that looks inside it on the main
 * thread has the body parsed there after all: that is slow, but it never sees anything but the true value.
 */

/** Work on less than this takes a few milliseconds, and stays on the main thread. */
export const LARGE_BYTES = 128 * 1024;
/** What a value weighs beside its text. */
const VALUE_BYTES = 16;
/** An outline reaches a batch's arguments, and parks nothing that is light. */
const OUTLINE = { depth: 5, members: 256, lightBytes: 2048, bytes: 256 * 1024 };

export type Step = string | number;
export type Members = Record<Step, unknown>;

/** A value that either thread can work out, by giving the same input to the same job. */
export interface Source {
  id: number;
  job: string;
  input: unknown;
  /** Works it out on this thread, once. */
  load(): unknown;
}

export interface Place {
  source: Source;
  path: Step[];
}

/** What an outline has in place of a heavy part. */
export class Gap {
  readonly path: Step[];
  readonly shape: "text" | "array" | "object";

  constructor(path: Step[], shape: Gap["shape"]) {
    this.path = path;
    this.shape = shape;
  }
}

const parkedContainers = new WeakMap<object, Place>();
const parkedTexts = new WeakMap<object, Map<string, Place>>();

export const isContainer = (value: unknown): value is Members =>
  Array.isArray(value) || (typeof value === "object" && value !== null && isPlain(Object.getPrototypeOf(value)));

const isPlain = (prototype: unknown): boolean => prototype === Object.prototype || prototype === null;

export const valueAt = (root: unknown, path: Step[]): unknown =>
  path.reduce((value, step) => (value as Members)[step], root);

/** Where a member comes from, if it is parked. Asking loads nothing. */
export function placeOf(holder: object, key: Step): Place | undefined {
  return parkedTexts.get(holder)?.get(String(key)) ?? parkedContainers.get((holder as Members)[key] as object);
}

/** The members that cost nothing to look at. */
export function unparked<Value>(holder: Record<string, Value>): Record<string, Value> {
  const keys = Object.keys(holder);
  const light = keys.filter((key) => !placeOf(holder, key));
  return light.length === keys.length ? holder : Object.fromEntries(light.map((key) => [key, holder[key] as Value]));
}

/** Whether work on this value belongs on the worker. It reads no more of the value than it takes to tell. */
export const isLarge = (value: unknown): boolean => leftOf(LARGE_BYTES, value) < 0;

function leftOf(bytes: number, value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return bytes - VALUE_BYTES - value.length;
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return bytes - VALUE_BYTES;
  if (parkedContainers.has(value) || parkedTexts.has(value)) return -1;
  let left = bytes - VALUE_BYTES;
  if (Array.isArray(value)) for (let at = 0; at < value.length && left >= 0; at++) left = leftOf(left, value[at]);
  else {
    for (const key in value) {
      left = leftOf(left - key.length, (value as Members)[key]);
      if (left < 0) break;
    }
  }
  return left;
}

/** The value with a `Gap` for each heavy part. */
export function outline(whole: unknown): unknown {
  let room = OUTLINE.bytes;
  function outlined(value: unknown, path: Step[]): unknown {
    const left = leftOf(OUTLINE.lightBytes, value);
    room -= left >= 0 ? OUTLINE.lightBytes - left : VALUE_BYTES;
    if (left >= 0) return value;
    if (!isContainer(value)) return typeof value === "string" ? new Gap(path, "text") : value;
    const members = room > 0 && path.length < OUTLINE.depth ? OUTLINE.members : -1;
    if (Array.isArray(value))
      return value.length > members ? new Gap(path, "array") : value.map((item, at) => outlined(item, [...path, at]));
    const keys = Object.keys(value);
    if (keys.length > members) return new Gap(path, "object");
    return Object.fromEntries(keys.map((key) => [key, outlined(value[key], [...path, key])]));
  }
  return outlined(whole, []);
}

/** Fills a gap with a member that loads when it is first looked at. */
export function park(holder: Members, key: Step, { path, shape }: Gap, source: Source): void {
  const place = { source, path };
  if (shape !== "text") {
    holder[key] = parkedContainer(place, shape === "array" ? [] : {});
    return;
  }
  Object.defineProperty(holder, key, { enumerable: true, get: () => valueAt(source.load(), path) });
  parkedTexts.set(holder, (parkedTexts.get(holder) ?? new Map()).set(String(key), place));
}

const TRAPS = ["get", "has", "ownKeys", "getOwnPropertyDescriptor", "set", "defineProperty", "deleteProperty"] as const;

/** Once it has been looked into it may have been changed, and so it counts as an ordinary value. */
export function parkedContainer<Container extends object>(place: Place, empty: Container): Container {
  const trap =
    (name: (typeof TRAPS)[number]) =>
    (...args: unknown[]) => {
      if (parkedContainers.has(proxy)) {
        const loaded = valueAt(place.source.load(), place.path) as object;
        Object.defineProperties(empty, Object.getOwnPropertyDescriptors(loaded));
        parkedContainers.delete(proxy);
      }
      return Reflect.apply(Reflect[name], undefined, args);
    };
  const proxy: Container = new Proxy(empty, Object.fromEntries(TRAPS.map((name) => [name, trap(name)])));
  parkedContainers.set(proxy, place);
  return proxy;
}
