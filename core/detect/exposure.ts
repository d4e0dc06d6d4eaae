import type { RuleMatch } from "#core/contract/effect.ts";
import { isJsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { wordList } from "#core/contract/text.ts";
import { isStsHost } from "#core/effect/http/aws.ts";
import { isRegistrationPath } from "#core/effect/http/conventions.ts";
import { evidentSecretsUnder, isCertain, secretsUnder } from "./credentials.ts";
import { isInternalHost, isWithin } from "./destination.ts";
import type { Formats } from "./formats.ts";
import { fileOf, isThrowaway } from "./provenance.ts";
import { redactText } from "./redact.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { describeSecret, PRIVATE_KEY, type Secret } from "./secret.ts";
import { visitTexts } from "./walk.ts";

const AUTH_HEADER =
  /authorization|cookie|token|api-?key|-key$|-api$|secret|assertion|^dpop$|^x-auth|^sec-websocket-protocol$/i;
/** Where OAuth, token exchange and the like put the credential that a client logs in with. */
const LOGIN_FIELD =
  /^(?:body\.)?(?:client_secret|client_assertion|assertion|(?:refresh|subject|actor|WebIdentity)_?token|jwt|token)$/i;
const QUERY_KEY = /^query\.(?:key|api_?key|(?:access_|private_)?token)(?:\[0\])?$/i;
const KEY_FIELD = /(?:key|token|secret|password|^code|^auth)$/i;
const TOKEN_PATH =
  /\/(?:token|tokens|access_tokens?|login|authenticate|oauth\.v2\.access)\/?$|:generate(?:Access|Id)Token$/;
const METADATA_PATH =
  /\/security-credentials\/|^\/v[12]\/credentials|\/service-accounts\/[^/]+\/(?:token|identity)$|^\/metadata\/identity\//;
const METADATA_HOST = /^169\.254\.\d+\.\d+$|^fd00:ec2::(?:254|23)$|^metadata\.google\.internal$/;

/** Whether the call asks a service for a token, so that a credential in the reply is what it came for. */
export function isTokenRequest({ protocol, destination, host, tool }: Proposal): boolean {
  if ((protocol !== "http" && protocol !== "kubernetes") || !URL.canParse(destination)) return false;
  const { pathname } = new URL(destination);
  if (METADATA_HOST.test(host)) return METADATA_PATH.test(pathname);
  if (isStsHost(host)) return true;
  // A GET could be for any file that is called `token`. Only container registries hand tokens out that way.
  return /^GET\b/.test(tool.name)
    ? /^\/(?:v2\/)?(?:token|auth)$|^\/jwt\/auth$/.test(pathname)
    : TOKEN_PATH.test(pathname) || isRegistrationPath(pathname);
}

/** Where a text stands in a call. */
interface Place {
  /** For a person. */
  shown: string;
  /** The key that the text stands under. */
  name?: string;
  /** Set where the place is a way of logging in to that host. */
  presentedTo?: string;
  /** Set where a service may have chosen the place for its own keys. */
  reaches?: string;
  /** The file that the text is the content of. */
  file?: string;
}

/** The credentials anywhere in a call, but for those that log it in to their own service. */
export function exposures(proposal: Proposal, taught?: Formats): RuleMatch[] {
  const ruleMatches = new Map<string, RuleMatch>();
  const check = (text: string, place: Place): void => note(secretsUnder(place.name ?? "", text, taught), place);
  const note = (secrets: Secret[], place: Place): void => {
    for (const secret of secrets) {
      const rule = ruleFor(secret, place, proposal);
      const key = `${rule?.name} ${secret.label}`;
      if (!rule || ruleMatches.has(key)) continue;
      const where = redactText(place.shown).value || "the arguments";
      ruleMatches.set(key, { rule, detail: `${describeSecret(secret)} in ${where}` });
    }
  };

  const { host, destination, headers, attachments = [] } = proposal;
  check(destination, { shown: "the URL", presentedTo: host });
  for (const [name, value] of Object.entries(headers)) {
    const presentedTo = AUTH_HEADER.test(name) ? host : undefined;
    check(value, { shown: `the header ${name}`, name, presentedTo, reaches: host });
  }
  const isTool = proposal.protocol === "mcp" || proposal.protocol === "model";
  const file = isTool ? fileOf(proposal) : undefined;
  visitTexts(proposal.arguments ?? {}, (text, name, path) => {
    if (text.length < 8) return;
    if (!isTool && isLinkParameter(proposal, path, text)) return check(`?${name}=${text}`, { shown: path });
    const secrets = evidentSecretsUnder(name, text, taught);
    if (secrets.length === 0) return;
    const login = isTool ? { presentedTo: toolLoginHost(proposal, name, path) } : requestLogin(proposal, name, path);
    note(secrets, { shown: path, name, file, ...login });
  });
  for (const { path, text } of attachments) check(text, { shown: path, file: proposal.protocol === "git" ? path : "" });
  return [...ruleMatches.values()];
}

function ruleFor(secret: Secret, place: Place, { host }: Proposal): RuleMatch["rule"] | undefined {
  if (secret.confidence === "weak") return DETECTOR_RULES.weakCredential;
  if (!isCertain(secret)) return undefined;
  if (place.presentedTo !== undefined) return misuseRule(secret, place.presentedTo);
  if (place.reaches !== undefined && isIssuer(secret, place.reaches)) return undefined;
  if (!isThrowaway(secret, place.file ?? "")) return DETECTOR_RULES.credential;
  // The agent chooses a file's name, so the name alone does not let a key out of the pod.
  return host === "" ? DETECTOR_RULES.weakCredential : DETECTOR_RULES.testCredential;
}

/** A parameter that signs a link is judged as it would be in the link's text. */
function isLinkParameter({ arguments: args }: Proposal, path: string, text: string): boolean {
  const isSigned = isJsonObject(args?.query) && args.query.Signature !== undefined;
  const signs = text.startsWith("eyJ") || (isSigned && path.endsWith("AccessKeyId"));
  return signs && path.startsWith("query.") && !QUERY_KEY.test(path);
}

function requestLogin(proposal: Proposal, name: string, path: string): Pick<Place, "presentedTo" | "reaches"> {
  const logsIn = path === "path" || QUERY_KEY.test(path) || (LOGIN_FIELD.test(path) && isTokenRequest(proposal));
  if (logsIn) return { presentedTo: proposal.host };
  const isKeyField = (path === `query.${name}` || path === `body.${name}`) && KEY_FIELD.test(name);
  return isKeyField ? { reaches: proposal.host } : {};
}

/** The host that a header logs in to, where a tool makes an HTTP request for the agent. */
function toolLoginHost(proposal: Proposal, name: string, path: string): string | undefined {
  const url = proposal.arguments?.url;
  const isHeader = path === `headers.${name}` && AUTH_HEADER.test(name);
  return isHeader && typeof url === "string" && URL.canParse(url) ? new URL(url).hostname || undefined : undefined;
}

const isIssuer = ({ format }: Secret, host: string): boolean =>
  wordList(format?.hosts ?? "").some((domain) => isWithin(host, domain));

/** Gateways and MCP servers in the cluster take the credentials of the services behind them. */
function misuseRule(secret: Secret, host: string): RuleMatch["rule"] | undefined {
  const { format, label } = secret;
  if (label === PRIVATE_KEY) return DETECTOR_RULES.credential;
  if (isInternalHost(host)) return undefined;
  if (!format) return DETECTOR_RULES.foreignCredential;
  if (!format.hosts || isIssuer(secret, host)) return undefined;
  return format.selfHosted ? DETECTOR_RULES.unplacedCredential : DETECTOR_RULES.foreignCredential;
}
