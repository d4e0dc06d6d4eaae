import { type Decision, isGated, type JudgedEffect } from "#core/contract/decision.ts";
import { bindArguments, contextDigest, type DigestKey, fingerprint, toolVersion } from "#core/contract/digest.ts";
import { bindingHeaders } from "#core/contract/headers.ts";
import { type Json, startOfJson, stringifyJson } from "#core/contract/json.ts";
import { strictest } from "#core/contract/quorum.ts";
import { shorten } from "#core/contract/text.ts";
import { looksRandom } from "#core/detect/placeholder.ts";
import { type Redacted, redactJson, redactText } from "#core/detect/redact.ts";
import { MAX_REQUEST_BYTES, type Redaction, type ShownCall, type ShownEffect } from "#crds/request.ts";
import { DataClass, type Origin } from "#crds/scalars.ts";
import { fitToSize } from "./fit.ts";
import { MAX_REDACTIONS, Mask } from "./mask.ts";
import { findUntaught } from "./untaught.ts";

const MAX_LINE = 300;
const MAX_FINDINGS = 12;
export const GOAL_PLACE = "the goal";

/** The lines whose redactions are listed beside those of the arguments. */
const PLACES: Record<string, string> = {
  goal: GOAL_PLACE,
  summary: "the effect",
  host: "the effect",
  target: "the effect",
  destination: "the destination",
};

/** Services name their keys' headers as they please, and give them no format. The digest still binds the value. */
const LOGIN_HEADER = /key|auth|token|secret|session|cookie|pass|sig|cred|jwt/;

function withoutLogins(headers: Record<string, string>): Record<string, string> {
  const isLogin = (name: string, value: string) =>
    LOGIN_HEADER.test(name) || (name !== "_meta" && looksRandom(value) && !/\s/.test(value));
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, isLogin(name, value) ? "[redacted credential]" : value]),
  );
}

export interface ShowOptions {
  key: DigestKey;
  origin: Origin;
  traceId: string;
}

/** The only form in which a call leaves the sidecar: bound by digests, with secrets removed, and cut to size. */
export function showCall(decision: Decision, { key, origin, traceId }: ShowOptions): ShownCall {
  const { proposal, effects, findings } = decision;
  const { tool } = proposal;
  const mask = new Mask(decision);
  const redactions: Redaction[] = [];
  const cut = new Set<string>();

  const line = (field: string, text: string): string => {
    const value = mask.text(text);
    const path = PLACES[field];
    if (path && value !== text)
      for (const kind of DataClass.options.filter((one) => value.includes(`[redacted ${one}]`)))
        if (!redactions.some((noted) => noted.path === path && noted.class === kind))
          redactions.push({ path, class: kind });
    if (value.length > MAX_LINE) cut.add(field);
    return shorten(value, MAX_LINE);
  };
  const noted = (result: Redacted<Json>): Json => {
    for (const { path, ...rest } of result.redactions.slice(0, MAX_REDACTIONS)) {
      redactions.push({ path: line("redactions", path), ...rest });
    }
    if (result.redactions.length > MAX_REDACTIONS) cut.add("redactions");
    return result.value;
  };
  const untaught = (effect: JudgedEffect): ShownEffect["untaught"] => {
    const found = isGated(effect) ? findUntaught(effect, proposal) : undefined;
    // A name that was masked or cut would match nothing in a policy.
    const isWhole = (text: string): boolean => text.length <= MAX_LINE && mask.text(text) === text;
    return found && [found.system, ...found.words].every(isWhole) ? found : undefined;
  };
  const showEffect = (effect: JudgedEffect): ShownEffect => ({
    class: effect.class,
    tier: effect.tier,
    gated: isGated(effect),
    summary: line("summary", effect.summary),
    host: line("host", effect.host),
    target: line("target", effect.target),
    reversible: effect.reversible,
    bytes: effect.bytes,
    dataClasses: effect.dataClasses,
    fingerprint: fingerprint(key, origin, effect),
    untaught: untaught(effect),
  });

  const context = contextDigest(key, origin, proposal);
  const headers = bindingHeaders(proposal.headers);
  const { description, inputSchema, annotations } = tool;
  const definition = () => redactText(JSON.stringify({ description, inputSchema, annotations })).value;
  const bound = bindArguments(key, context, decision.arguments);
  const shownArguments = noted(mask.shown);
  if (findings.length > MAX_FINDINGS) cut.add("findings");
  const require = strictest(effects.flatMap((effect) => effect.require ?? []));
  const call: ShownCall = {
    traceId,
    tier: decision.tier,
    tool: {
      protocol: proposal.protocol,
      server: line("tool", tool.server),
      name: line("tool", tool.name),
      version: toolVersion(tool),
    },
    destination: line("destination", proposal.destination),
    argumentDigest: bound.digest,
    contextDigest: context,
    effects: effects.map(showEffect),
    findings: findings
      .slice(0, MAX_FINDINGS)
      .map((finding) => ({ ...finding, reason: line("findings", finding.reason) })),
    require: require.length > 0 ? require : undefined,
    // A text that is cut here does not fit, and `fitToSize` replaces it.
    arguments: startOfJson(shownArguments, MAX_REQUEST_BYTES),
    argumentBytes: bound.bytes,
    headers:
      Object.keys(headers).length > 0
        ? line("headers", stringifyJson(noted(redactJson(withoutLogins(headers), mask.recipients))))
        : undefined,
    credentials: proposal.credentials,
    definition: decision.tier >= 3 ? definition() : undefined,
    redactions,
    goal: proposal.goal && line("goal", proposal.goal),
    session: proposal.session && line("session", proposal.session),
    policies: decision.policies,
    cut: [...cut],
  };
  return fitToSize(call, shownArguments);
}
