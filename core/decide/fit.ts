import { unique } from "#core/contract/group.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";
import { shorten } from "#core/contract/text.ts";
import { MAX_REQUEST_BYTES, type ShownCall } from "#crds/request.ts";
import { shortFingerprint } from "./refusal.ts";

/** The operator adds origin, expiry and routes to make a request. */
const MAX_CALL_BYTES = MAX_REQUEST_BYTES - 2048;
const MIN_ARGUMENT_BYTES = 2048;
const MAX_CUT_EFFECTS = 400;

const gatedFingerprints = (effects: ShownCall["effects"]): string[] =>
  unique(effects.filter(({ gated }) => gated).map(({ fingerprint }) => shortFingerprint(fingerprint))).slice(
    0,
    MAX_CUT_EFFECTS,
  );

const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Gives up detail, the least useful first, until the call fits. `cut` names all that was given up. */
export function fitToSize(whole: ShownCall, args: Json): ShownCall {
  // The arguments are JSON already, so none of their characters takes over three bytes when they are quoted again.
  if (jsonBytes({ ...whole, arguments: "" }) + 3 * whole.arguments.length <= MAX_CALL_BYTES) return whole;
  const call: ShownCall = { ...whole, cut: [...whole.cut] };
  const fits = () => call.arguments.length <= MAX_CALL_BYTES && jsonBytes(call) <= MAX_CALL_BYTES;
  if (fits()) return call;

  if (call.definition !== undefined) {
    call.definition = undefined;
    call.cut.push("definition");
    if (fits()) return call;
  }

  const reserved = Math.min(jsonBytes(call.arguments.slice(0, MIN_ARGUMENT_BYTES)), MIN_ARGUMENT_BYTES);
  const room = () => MAX_CALL_BYTES - jsonBytes({ ...call, arguments: "", cut: [...call.cut, "arguments"] });
  const effects = call.effects.toSorted((a, b) => Number(b.gated) - Number(a.gated) || b.tier - a.tier);
  call.effects = effects;
  for (const list of ["effects", "redactions", "findings", "policies"] as const) {
    while (room() < reserved && call[list].length > 1) {
      Object.assign(call, { [list]: call[list].slice(0, Math.floor(call[list].length * 0.75)) });
      if (list === "effects") call.cutEffects = gatedFingerprints(effects.slice(call.effects.length));
      if (!call.cut.includes(list)) call.cut.push(list);
    }
  }
  if (fits()) return call;
  return { ...call, arguments: abridged(args, room()), cut: [...call.cut, "arguments"] };
}

/** Shortens the long values and keeps the short ones, so that padding cannot push a recipient out of sight. */
function abridged(args: Json, room: number): string {
  for (let length = 8192; length >= 16; length /= 2) {
    const budget = { characters: room };
    const kept = abridge(args, length, budget);
    if (budget.characters < 0) continue;
    const text = stringifyJson(kept);
    if (jsonBytes(text) <= room) return text;
  }
  return "{}";
}

/** Counts no more than its JSON will take against `budget`, and gives up once that is spent. */
function abridge(value: Json, length: number, budget: { characters: number }): Json {
  if (--budget.characters < 0) return null;
  if (typeof value === "string") {
    budget.characters -= Math.min(value.length, length);
    return shorten(value, length);
  }
  const members = length / 4;
  if (Array.isArray(value)) {
    const kept = value.slice(0, members).map((item) => abridge(item, length, budget));
    return value.length > members ? [...kept, `… ${value.length - members} more`] : kept;
  }
  if (!isJsonObject(value)) return value;
  const keys = keysOf(value);
  const kept = new Map(keys.slice(0, members).map((key) => [shorten(key, length), value[key] as Json]));
  if (keys.length > members) kept.set("…", `${keys.length - members} more`);
  for (const key of kept.keys()) budget.characters -= key.length + '"":'.length;
  return Object.fromEntries([...kept].map(([key, item]) => [key, abridge(item, length, budget)]));
}

/** Where a list shows more items than this, so do the lists and objects inside it, as far as they have them. */
const SURE_MEMBERS = 32;
/** Neither a marker such as `[redacted card]` nor a cut leaves less of a text. */
const SURE_CHARACTERS = 15;

/** Whether the items ahead of this one fill a request, however they are redacted and abridged. */
export const isOutOfSight = (items: Json[], index: number): boolean =>
  index >= SURE_MEMBERS && index >= itemsInSight(items);

const itemsInSight = remembered((items: Json[]): number => {
  let room = MAX_REQUEST_BYTES;
  let count = 0;
  while (room >= 0 && count < items.length) room -= leastLength(items[count++] as Json);
  return count;
});

function leastLength(value: Json): number {
  if (typeof value === "string") return Math.min(value.length, SURE_CHARACTERS) + 2;
  const members = Array.isArray(value) ? value.slice(0, SURE_MEMBERS) : isJsonObject(value) ? firstMembers(value) : [];
  return members.reduce((sum: number, member) => sum + leastLength(member), 1);
}

const firstMembers = (value: JsonObject): Json[] => Object.entries(value).slice(0, SURE_MEMBERS).flat();

/** Listing a wide object's keys is costly, and each length would list them again. */
const keysOf = remembered((value: JsonObject) => Object.keys(value));
