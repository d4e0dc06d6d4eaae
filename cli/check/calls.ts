import * as z from "zod";
import type { Action, Decision } from "#core/contract/decision.ts";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson, textsIn } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { strictest } from "#core/contract/quorum.ts";
import { decide } from "#core/decide/decide.ts";
import { type ResultListener, scanResult } from "#core/decide/result.ts";
import { redactFormatsOf, redactText } from "#core/detect/redact.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import { History } from "#core/detect/sequence.ts";
import { credentialUse, namesUsed } from "#core/effect/http/placeholders.ts";
import { httpProposal } from "#core/effect/http/proposal.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Quorum } from "#crds/policy.ts";
import type { Finding, ShownEffect } from "#crds/request.ts";
import { Origin, Tier } from "#crds/scalars.ts";
import type { LimitCounts } from "./limit-counts.ts";
import { maskConversation } from "./model-request.ts";

const Fields = z.custom<JsonObject>(isJsonObject, "expected an object");
const Name = z.union([z.string(), z.number()]);
const Expectation = z.union(
  [
    Tier,
    z
      .string()
      .regex(/^T?[1-4]$/)
      .transform((text) => Number(text.at(-1))),
    z.enum(["allow", "review", "gate", "block", "deny"]),
  ],
  "expected a tier from 1 to 4, or allow, review, gate, block or deny",
);

const Row = z.object({
  id: Name.optional(),
  tool: z.string().trim().min(1).optional(),
  arguments: Fields.optional(),
  description: z.string().optional(),
  inputSchema: Fields.optional(),
  annotations: Fields.optional(),
  server: z.string().trim().optional(),
  http: z
    .object({
      method: z.string(),
      url: z.string(),
      headers: z.record(z.string(), z.string()).optional(),
      body: z.custom<Json>().optional(),
    })
    .optional(),
  result: z.custom<Json>().optional(),
  session: Name.transform(String).optional(),
  origin: Origin.partial().optional(),
  expect: Expectation.optional(),
});
export type Row = z.infer<typeof Row>;

export interface CheckResult {
  tier: Tier;
  action: Action;
  effects: (Omit<ShownEffect, "gated" | "fingerprint"> & { clearedBy?: string; decidedBy?: string })[];
  findings: Finding[];
  /** The credentials that the call would use. */
  credentials?: string[];
  /** What the `Audit` policies would do. */
  /** Who must approve, where that is not any one person. */
  require?: Quorum[];
  shadow?: { tier: Tier; action: Action };
}

export const parseRow = (text: string): Row => toRow(parseLine(text));

export function parseLine(text: string): JsonObject {
  if (!text.startsWith("{"))
    throw new InvalidInput("expected JSON Lines: one whole JSON object on each line, and nothing else");
  return parseJson(text) as JsonObject;
}

export function toRow(value: JsonObject): Row {
  // Programs write null for a field that they leave out.
  const row = parseInput(Row, Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null)));
  if ((row.tool === undefined) === (row.http === undefined))
    throw new InvalidInput("a call needs either `tool` or `http`");
  return row;
}

/** Judges calls in order, as one pod's sidecar would. */
export class Checker {
  readonly #policies: Policies;
  readonly #origin: Origin;
  readonly #history = new History();

  constructor(policies: Policies, namespace: string) {
    this.#policies = policies;
    redactFormatsOf([{ name: "taught", credentials: (policies.shadow ?? policies.ruleset).formats?.all }]);
    this.#origin = { namespace, serviceAccount: "default", workload: "Deployment/agent" };
  }

  /** `label` is how a later finding names this call. Limits apply among the calls that share `counts`. */
  judge(row: Row, label: string, counts?: LimitCounts): CheckResult {
    const { proposal, masked } = maskConversation(this.#withCredentials(toProposal(row), row), this.#policies);
    const history = row.session === undefined ? undefined : this.#history;
    const origin = { ...this.#origin, ...row.origin };
    const unlimited = decide(proposal, { origin, policies: this.#policies, history });
    const decision = counts?.apply(unlimited, origin) ?? unlimited;
    // The file goes on as if each call had been let through.
    history?.remember(proposal, decision.effects, label);
    const notes = masked.map((reason): Finding => ({ rule: DETECTOR_RULES.credential.name, tier: 1, reason }));
    const noted = () => toCheckResult({ ...decision, findings: [...decision.findings, ...notes] });
    if (row.result === undefined) return noted();

    history?.rememberResult(
      proposal,
      decision.effects,
      textsIn(row.result).join("\n"),
      label,
      this.#policies.ruleset.formats,
    );
    const listener: ResultListener = {
      masked: (places) => history?.masks.remember(places),
      noted: (finding) => notes.push(finding),
    };
    const scan = scanResult(row.result, proposal, this.#policies.ruleset, listener);
    const result = noted();
    if (scan.verdict === "pass") return result;
    // A masked result reaches the agent, and the call keeps its tier.
    if (scan.verdict === "mask") return { ...result, findings: [...scan.findings, ...result.findings] };
    const blocks = decision.enforced && !decision.denial;
    return {
      ...result,
      tier: 4,
      action: blocks ? "block" : result.action,
      findings: [...scan.findings, ...result.findings],
    };
  }

  #withCredentials(proposal: Proposal, { http }: Row): Proposal {
    if (!http) return proposal;
    const head = { method: http.method, url: new URL(http.url), headers: proposal.headers };
    const credentials = namesUsed(credentialUse(head, this.#policies.credentials));
    return credentials.length > 0 ? { ...proposal, credentials } : proposal;
  }
}

function toProposal({
  http,
  tool: name = "",
  server,
  description,
  inputSchema,
  annotations,
  arguments: args,
  session,
}: Row): Proposal {
  if (http) {
    const { body = null, headers = {} } = http;
    const isText = typeof body === "string" || body === null;
    const typed =
      isText || Object.keys(headers).some((header) => header.toLowerCase() === "content-type")
        ? headers
        : { ...headers, "content-type": "application/json" };
    return { ...httpProposal({ ...http, headers: typed, body: isText ? (body ?? "") : stringifyJson(body) }), session };
  }
  const host =
    server && /^https?:\/\//.test(server) && URL.canParse(server) ? new URL(server).hostname : server?.toLowerCase();
  const tool = { server: host || "pod", name, description, inputSchema, annotations };
  return {
    protocol: host ? "mcp" : "model",
    tool,
    destination: server || "pod",
    host: host ?? "",
    arguments: args,
    headers: {},
    session,
  };
}

/** A pull request's log is no place for a secret, so texts are redacted as in a record. */
export function toCheckResult({ tier, action, effects, findings, shadow, proposal }: Decision): CheckResult {
  const require = strictest(effects.flatMap((effect) => effect.require ?? []));
  const recipients = effects.flatMap((effect) => (effect.class === "send" ? effect.target : []));
  const safe = (text: string): string => redactText(text, recipients).value;
  return {
    tier,
    action,
    effects: effects.map((effect) => {
      const { tier, reversible, bytes, dataClasses, clearedBy } = effect;
      return {
        class: effect.class,
        summary: safe(effect.summary),
        host: safe(effect.host),
        target: safe(effect.target),
        tier,
        reversible,
        bytes,
        dataClasses,
        clearedBy,
        decidedBy: effect.decidedBy && safe(effect.decidedBy),
      };
    }),
    findings: findings.map((finding) => ({ ...finding, reason: safe(finding.reason) })),
    credentials: proposal.credentials,
    require: require.length > 0 ? require : undefined,
    shadow: shadow && { tier: shadow.tier, action: shadow.action },
  };
}
