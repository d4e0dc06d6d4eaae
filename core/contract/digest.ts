import { createHash, createHmac } from "node:crypto";
import type { Digest, Origin } from "#crds/scalars.ts";
import type { Effect } from "./effect.ts";
import { bindingHeaders } from "./headers.ts";
import { canonicalJson, type Json, type JsonObject } from "./json.ts";
import { recently, remembered } from "./memo.ts";
import type { Proposal, Tool } from "./proposal.ts";

/** Digests are keyed, one key per namespace, so that nobody can guess a redacted value and check the guess. */
export type DigestKey = string;

const keyedText = (key: DigestKey, text: string) =>
  `hmac-sha256:${createHmac("sha256", key).update(text).digest("hex")}` as Digest;

/** Contexts and targets recur from call to call, and arguments do not. */
const recurringUnder = recently((key) => recently((text) => keyedText(key, text)));
const keyed = (key: DigestKey, value: Json): Digest => recurringUnder(key)(canonicalJson(value));

const hashOf = recently((text) => createHash("sha256").update(text).digest("hex").slice(0, 32));
const canonicalSchema = remembered(canonicalJson as (schema: JsonObject) => string);

export function toolVersion({ description = "", inputSchema, annotations }: Tool): string {
  return hashOf(
    `[${JSON.stringify(description)},${[inputSchema, annotations].map((part) => (part ? canonicalSchema(part) : "{}"))}]`,
  );
}

export const toolId = (tool: Tool): string => `${tool.server}/${tool.name}@${toolVersion(tool)}`;

/** Binds everything about a call but its arguments. */
export function contextDigest(key: DigestKey, origin: Origin, proposal: Proposal): Digest {
  const { protocol, tool, destination, headers } = proposal;
  const id = [tool.server, tool.name, toolVersion(tool)];
  return keyed(key, { origin, protocol, tool: id, destination, headers: bindingHeaders(headers) });
}

/** Binds one effect. It takes two steps so that the operator can bind an approver's edit without the call itself. */
export function argumentDigest(key: DigestKey, context: Digest, resolvedArguments: JsonObject): Digest {
  return keyedText(key, canonicalJson({ context, arguments: resolvedArguments }));
}

/** Equal for the same act on the same target by the same origin, whatever the tool and the wording. */
export function fingerprint(key: DigestKey, origin: Origin, effect: Pick<Effect, "class" | "target">): Digest {
  return keyed(key, { origin, class: effect.class, target: effect.target });
}
