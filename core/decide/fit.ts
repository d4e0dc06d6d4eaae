import { unique } from "#core/contract/group.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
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

  const reserved = Math.min(jsonBytes(call.arguments), MIN_ARGUMENT_BYTES);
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
    const text = stringifyJson(abridge(args, length));
    if (jsonBytes(text) <= room) return text;
  }
  return "{}";
}

function abridge(value: Json, length: number): Json {
  if (typeof value === "string") return shorten(value, length);
  const members = length / 4;
  if (Array.isArray(value)) {
    const kept = value.slice(0, members).map((item) => abridge(item, length));
    return value.length > members ? [...kept, `… ${value.length - members} more`] : kept;
  }
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value);
  const kept = entries.slice(0, members).map(([key, item]) => [shorten(key, length), abridge(item, length)]);
  return Object.fromEntries(entries.length > members ? [...kept, ["…", `${entries.length - members} more`]] : kept);
}
