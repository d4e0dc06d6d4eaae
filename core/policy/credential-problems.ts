import ipaddr from "ipaddr.js";
import type { Problem } from "#core/contract/errors.ts";
import type { Credential } from "#crds/credential.ts";

const KINDS = ["token", "oauth2", "aws", "postgres"] as const;

/** The mistakes in a policy's `credentials` that the schema cannot see. Paths start in the list. */
export function* credentialProblems(credentials: Credential[]): Generator<Problem> {
  for (const [index, entry] of credentials.entries()) {
    for (const { path, message } of entryProblems(entry, credentials.slice(0, index))) {
      yield { path: [index, ...path], message };
    }
  }
}

function* entryProblems(entry: Credential, earlier: Credential[]): Generator<Problem> {
  if (KINDS.filter((kind) => entry[kind]).length !== 1) {
    yield { path: [], message: "a credential has exactly one of `token`, `oauth2`, `aws` and `postgres`" };
  }
  for (const field of ["name", "env"] as const) {
    if (entry[field] !== undefined && earlier.some((other) => other[field] === entry[field])) {
      yield { path: [field], message: `another credential of this policy has the ${field} ${entry[field]}` };
    }
  }
  for (const [index, host] of entry.hosts.entries()) {
    const message = hostProblem(host);
    if (message) yield { path: ["hosts", index], message };
  }
  if (entry.header && (entry.aws || entry.postgres)) {
    yield { path: ["header"], message: "only a `token` or `oauth2` credential goes in a header" };
  }
  if (entry.queryParameter && (entry.aws || entry.postgres)) {
    yield { path: ["queryParameter"], message: "only a `token` or `oauth2` credential goes in a query" };
  }
  if (!entry.oauth2) return;
  const message = tokenUrlProblem(entry.oauth2.tokenUrl, entry.plaintext);
  if (message) yield { path: ["oauth2", "tokenUrl"], message };
  for (const [index, scope] of (entry.oauth2.scopes ?? []).entries()) {
    if (!/^[!-~]+$/.test(scope)) yield { path: ["oauth2", "scopes", index], message: "a scope is one word of ASCII" };
  }
}

function hostProblem(host: string): string | undefined {
  if (host === "*" || /\/0+$/.test(host))
    return "a credential must name its hosts, or the agent could send it anywhere";
  if (/^\*\.[^.]+$/.test(host)) return `${host} covers a whole top-level domain: name the hosts more closely`;
  if (host.includes("/")) return ipaddr.isValidCIDR(host) ? undefined : "expected a CIDR range";
  return host.includes(":") && !ipaddr.isValid(host) ? "a credential's host has no port" : undefined;
}

function tokenUrlProblem(tokenUrl: string, plaintext = false): string | undefined {
  const url = URL.canParse(tokenUrl) ? new URL(tokenUrl) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return "expected an https URL";
  if (url.protocol === "http:" && !plaintext)
    return "http would send the client's secret in clear: use https, or set `plaintext`";
  return url.username || url.password || url.hash ? "the URL may have no user, password or fragment" : undefined;
}
