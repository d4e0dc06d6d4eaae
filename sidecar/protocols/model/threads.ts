import type { JsonObject } from "#core/contract/json.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { hasSignature } from "#core/effect/http/signed.ts";
import type { CallMark, Speaker, Thread } from "../../conversations/thread.ts";
import { objectAt, textAt } from "./apis/dialect.ts";
import type { EarlierCall } from "./earlier-calls.ts";
import { callKey } from "./proposal-codec.ts";

const KEY_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/** A signature is new in every request, so it tells nobody apart. */
export const credentialDigest = (headers: Record<string, string>): string =>
  hasSignature(headers) ? "" : sha256(KEY_HEADERS.map((name) => headers[name]).join("\n"));

export function speakerOf({ user, safety_identifier, metadata }: JsonObject, headers: Record<string, string>): Speaker {
  const names = [user, safety_identifier, objectAt(metadata).user_id].map(textAt);
  return { user: sha256(names.join("\n")), credential: credentialDigest(headers) };
}

/** Where an API has no ids, a call's id is its tool's name. */
export const callMark = ({ call, result }: { call?: EarlierCall["call"]; result: { id: string } }): CallMark => ({
  id: result.id === call?.name ? undefined : result.id,
  key: call && callKey(call),
});

/** `stored` are the latest calls in the part of the history that the provider keeps. */
export function threadOf(speaker: Speaker, said: string[], earlier: EarlierCall[], stored: CallMark[]): Thread {
  // Most requests meet no decision, and are never asked about their calls.
  let marks: Set<string | undefined> | undefined;
  const has = (mark: string): boolean => {
    marks ??= new Set([...stored, ...earlier.map(callMark)].flatMap(({ id, key }) => [id, key]));
    return marks.has(mark);
  };
  return { ...speaker, said, hasCalls: earlier.length + stored.length > 0, has };
}
