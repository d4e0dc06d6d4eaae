import { createHash } from "node:crypto";
import type { Decision } from "#core/contract/decision.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type DecisionContext, decide } from "#core/decide/decide.ts";
import { httpProposal } from "#core/effect/http/proposal.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import type { PolicySpec } from "#crds/policy.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };

/** A call to a tool on an MCP server at `host`, or to one that the agent runs itself. */
export function toolCall(name: string, args: JsonObject, host = ""): Proposal {
  const destination = host ? `https://${host}/mcp` : "pod";
  const tool = { server: host || "pod", name };
  return { protocol: host ? "mcp" : "model", tool, destination, host, arguments: args, headers: {} };
}

export const request = (method: string, url: string, headers: Record<string, string> = {}, body?: string): Proposal =>
  httpProposal({ method, url, headers, body });

export const policiesOf = (...specs: PolicySpec[]): Policies =>
  policiesAt(
    specs.map((spec, index) => ({ namespace: "agents", name: `p${index}`, generation: 1, cluster: false, spec })),
    new Date(0),
  );

export const judged = (call: Proposal, spec: PolicySpec = {}, rest: Partial<DecisionContext> = {}): Decision =>
  decide(call, { origin, policies: policiesOf(spec), ...rest });

export const matchedRules = ({ findings }: Decision): string[] => findings.map(({ rule }) => rule);

const ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/** Random to look at and the same on every run, so that no file holds anything like a key. */
export function noise(length: number, alphabet = ALPHANUMERIC, seed = ""): string {
  const bytes = createHash("shake256", { outputLength: length }).update(`${length}${seed}`).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
}

export const githubToken = `ghp_${noise(36)}`;

export function privateKey(kind = "RSA "): string {
  const lines = noise(640).match(/.{64}/g) ?? [];
  return [`-----BEGIN ${kind}PRIVATE KEY-----`, ...lines, `-----END ${kind}PRIVATE KEY-----`].join("\n");
}

export const base64 = (text: string): string => Buffer.from(text).toString("base64");
