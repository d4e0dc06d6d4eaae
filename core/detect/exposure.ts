import type { RuleMatch } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { isCertain, secretsUnder } from "./credentials.ts";
import { isInternalHost, isWithin } from "./destination.ts";
import { redactText } from "./redact.ts";
import { DETECTOR_RULES } from "./rules.ts";
import type { Secret } from "./tokens.ts";
import { visitTexts } from "./walk.ts";

const AUTH_HEADER = /authorization|cookie|token|api-?key|secret|assertion|^dpop$|^x-auth|^sec-websocket-protocol$/i;
/** Where OAuth, token exchange and the like put the credential that a client logs in with. */
const LOGIN_FIELD =
  /^(?:body\.)?(?:client_secret|client_assertion|assertion|(?:refresh|subject|actor|WebIdentity)_?token|jwt|token)$/i;
const QUERY_KEY = /^query\.(?:key|api_?key|(?:access_|private_)?token)(?:\[0\])?$/i;
const TOKEN_PATH =
  /\/(?:token|tokens|access_tokens?|login|authenticate|oauth\.v2\.access)\/?$|:generate(?:Access|Id)Token$/;
const METADATA_PATH =
  /\/security-credentials\/|^\/v[12]\/credentials|\/service-accounts\/[^/]+\/(?:token|identity)$|^\/metadata\/identity\//;
const METADATA_HOST = /^169\.254\.\d+\.\d+$|^metadata\.google\.internal$/;

/** Whether the call asks a service for a token, so that a credential in the reply is what it came for. */
export function isTokenRequest({ protocol, destination, host, tool }: Proposal): boolean {
  if ((protocol !== "http" && protocol !== "kubernetes") || !URL.canParse(destination)) return false;
  const { pathname } = new URL(destination);
  if (METADATA_HOST.test(host)) return METADATA_PATH.test(pathname);
  if (/^sts\.(?:[a-z0-9-]+\.)?amazonaws\.com$/.test(host)) return true;
  // A GET could be for any file that is called `token`. Only container registries hand tokens out that way.
  return /^GET\b/.test(tool.name)
    ? /^\/(?:v2\/)?(?:token|auth)$|^\/jwt\/auth$/.test(pathname)
    : TOKEN_PATH.test(pathname);
}

/** The credentials anywhere in a call, but for those that log it in to their own service. */
export function exposures(proposal: Proposal): RuleMatch[] {
  const ruleMatches = new Map<string, RuleMatch>();
  /** `presentedTo` is set where the text's place makes it a way of logging in to that host. */
  const check = (text: string, name: string, place: string, presentedTo?: string): void => {
    for (const secret of secretsUnder(name, text).filter(isCertain)) {
      const rule = presentedTo === undefined ? DETECTOR_RULES.credential : misuseRule(secret, presentedTo);
      const key = `${rule?.name} ${secret.label}`;
      if (!rule || ruleMatches.has(key)) continue;
      ruleMatches.set(key, { rule, detail: `${secret.label} in ${redactText(place).value || "the arguments"}` });
    }
  };

  const { host, destination, headers, attachments = [] } = proposal;
  check(destination, "", "the URL", host);
  for (const [name, value] of Object.entries(headers)) {
    check(value, name, `the header ${name}`, AUTH_HEADER.test(name) ? host : undefined);
  }
  visitTexts(proposal.arguments ?? {}, (text, name, path) => {
    if (text.length >= 8) check(text, name, path, loginHost(proposal, name, path));
  });
  for (const { path, text } of attachments) check(text, "", path);
  return [...ruleMatches.values()];
}

/** The host that an argument logs in to, if that is what the argument is for. */
function loginHost(proposal: Proposal, name: string, path: string): string | undefined {
  if (proposal.protocol !== "mcp" && proposal.protocol !== "model") {
    const logsIn = path === "path" || QUERY_KEY.test(path) || (LOGIN_FIELD.test(path) && isTokenRequest(proposal));
    return logsIn ? proposal.host : undefined;
  }
  // A tool that makes an HTTP request for the agent.
  const url = proposal.arguments?.url;
  const isHeader = path === `headers.${name}` && AUTH_HEADER.test(name);
  return isHeader && typeof url === "string" && URL.canParse(url) ? new URL(url).hostname || undefined : undefined;
}

/** Gateways and MCP servers in the cluster take the credentials of the services behind them. */
function misuseRule({ format, label }: Secret, host: string): RuleMatch["rule"] | undefined {
  if (label === "private key") return DETECTOR_RULES.credential;
  if (isInternalHost(host)) return undefined;
  if (!format) return DETECTOR_RULES.foreignCredential;
  if (!format.domains || format.domains.some((domain) => isWithin(host, domain))) return undefined;
  return format.selfHosted ? DETECTOR_RULES.unplacedCredential : DETECTOR_RULES.foreignCredential;
}
