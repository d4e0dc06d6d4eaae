import type { JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { isCertain, secretsUnder } from "#core/detect/credentials.ts";
import { maskCredentials } from "#core/detect/masks.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import { rewriteTexts } from "#core/detect/walk.ts";
import { modelCall } from "#core/effect/http/endpoint.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { Policies } from "#core/policy/policies.ts";

/** The sidecar masks the credentials in a conversation and forwards the rest, so that is what it judges. */
export function maskConversation(given: Proposal, policies: Policies): { proposal: Proposal; masked: string[] } {
  const body = given.arguments?.body;
  if (body === undefined || !isMasked(given, policies)) return { proposal: given, masked: [] };
  const masked: string[] = [];
  const shown = rewriteTexts(body, (text, name, path) => {
    // A key has no name of its own, and the sidecar masks only values.
    const secrets = name === "" ? [] : secretsUnder(name, text, policies.ruleset.formats).filter(isCertain);
    masked.push(...secrets.map(({ label }) => `${label} was masked in ${path}`));
    return maskCredentials(text, secrets, name).text;
  });
  const args: JsonObject = { ...given.arguments, body: shown };
  return { proposal: { ...given, arguments: args }, masked: [...new Set(masked)] };
}

function isMasked({ protocol, tool, destination, headers }: Proposal, { ruleset, enforcing }: Policies): boolean {
  if (protocol !== "http" || !enforcing || ruleset.disabled.has(DETECTOR_RULES.credential.name)) return false;
  const call = modelCall({ method: tool.name, url: new URL(destination), headers }, ruleset.endpoints);
  return call?.protocol !== undefined && !isSigned(headers);
}
