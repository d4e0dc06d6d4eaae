import { createHmac, type Hmac, hash } from "node:crypto";
import type { Digest, Origin } from "#crds/scalars.ts";
import { perDefinition } from "./definition.ts";
import type { Effect } from "./effect.ts";
import { bindingHeaders } from "./headers.ts";
import { canonicalJson, type JsonObject, writeCanonicalJson } from "./json.ts";
import { recently, remembered } from "./memo.ts";
import type { Proposal, Tool } from "./proposal.ts";

/** Digests are keyed, one key per namespace, so that nobody can guess a redacted value and check the guess. */
export type DigestKey = string;

const finished = (hmac: Hmac) => `hmac-sha256:${hmac.digest("hex")}` as Digest;
const keyedText = (key: DigestKey, text: string): Digest => finished(createHmac("sha256", key).update(text));

/** Contexts and targets recur from call to call, and arguments do not. */
const recurringUnder = recently((key) => recently((text) => keyedText(key, text)));
const keyed = (key: DigestKey, { namespace, serviceAccount, workload }: Origin, ...parts: string[]): Digest =>
  recurringUnder(key)(JSON.stringify([namespace, serviceAccount, workload, ...parts]));

const hashText = recently((text) => hash("sha256", JSON.stringify(text), "hex").slice(0, 32));
const hashObject = remembered((value: JsonObject) => hashText(canonicalJson(value)));
const EMPTY = {};

export const toolVersion = perDefinition(({ description = "", inputSchema = EMPTY, annotations = EMPTY }) =>
  hashText(hashText(description) + hashObject(inputSchema) + hashObject(annotations)),
);

export const toolId = (tool: Tool): string => `${tool.server}/${tool.name}@${toolVersion(tool)}`;

/** Binds everything about a call but its arguments. A credential counts by its name, so that its value can change. */
export function contextDigest(key: DigestKey, origin: Origin, proposal: Proposal): Digest {
  const { protocol, tool, destination, headers, credentials = [] } = proposal;
  const bound = [canonicalJson(bindingHeaders(headers)), ...credentials];
  return keyed(key, origin, "context", protocol, tool.server, tool.name, toolVersion(tool), destination, ...bound);
}

/** Binds one effect. It takes two steps so that the operator can bind an approver's edit without the call itself. */
export function argumentDigest(key: DigestKey, context: Digest, resolvedArguments: JsonObject): Digest {
  return bindArguments(key, context, resolvedArguments).digest;
}

/** As `argumentDigest`, with the size of the arguments' JSON, which the same pass tells. */
export function bindArguments(key: DigestKey, context: Digest, args: JsonObject): { digest: Digest; bytes: number } {
  const hmac = createHmac("sha256", key).update(context);
  const bytes = writeCanonicalJson(args, (part) => hmac.update(part));
  return { digest: finished(hmac), bytes };
}

/** Equal for the same act on the same target by the same origin, whatever the tool and the wording. */
export function fingerprint(
  key: DigestKey,
  origin: Origin,
  effect: Pick<Effect, "class" | "target" | "subject">,
): Digest {
  return keyed(key, origin, "effect", effect.class, effect.subject ?? effect.target);
}
