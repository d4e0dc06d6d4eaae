import { type IssuedCredential, PLACEHOLDER_PREFIX } from "#core/contract/credential.ts";
import { unique } from "#core/contract/group.ts";
import { matchesHost } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import { percentDecode } from "./fields.ts";

/** What a policy says of where a credential may go. */
export type CredentialTerms = Pick<IssuedCredential, "name" | "hosts" | "plaintext" | "header" | "queryParameter">;

export interface RequestHead {
  method: string;
  url: URL;
  headers: Record<string, string>;
}

/** A placeholder, and where in a request it stands. */
export interface Placement {
  name: string;
  /** `signature` is the key's id in an AWS signature, and `presigned` the same in a URL. */
  place: "header" | "query" | "signature" | "presigned";
  /** The header's or the parameter's name. */
  field: string;
}

export interface CredentialUse {
  /** The placeholders that get their secret. */
  swapped: Placement[];
  /** For each of the others, a sentence that says why it does not. */
  unswapped: string[];
}

/** It takes the whole word, so that `github` is not found in `github-bot`. */
const PLACEHOLDER = new RegExp(`(?<![\\w-])${PLACEHOLDER_PREFIX}([a-z0-9-]{1,63})(?![\\w-])`, "g");
const BASIC = /^(basic +)([A-Za-z0-9+/]+={0,2})$/i;
/** The server answers these with the request itself. */
const ECHOING_METHODS = new Set(["TRACE", "TRACK"]);

const LOGIN_ENDING = /(?:authorization|authentication|auth|token|key|secret|password|credentials?|[-_]api)$/;
/** With one of these words, a header carries data that the server keeps, shows or passes on, whatever its ending. */
const DATA_WORDS = new Set(
  wordList(`meta metadata param property tag label idempotency idempotence idempotent retry dedup
  deduplication correlation trace partition routing shard cache object encryption continuation page next sync lock
  websocket forward forwarded source callback webhook proxy cb4a`),
);

const isLoginHeader = (name: string): boolean =>
  LOGIN_ENDING.test(name) && !name.split(/[-_]/).some((word) => DATA_WORDS.has(word));

/** Which of a request's placeholders get their secret. Bodies are not looked at, since none gets one there. */
export function credentialUse(head: RequestHead, credentials: CredentialTerms[]): CredentialUse {
  const use: CredentialUse = { swapped: [], unswapped: [] };
  for (const placement of placements(head)) {
    const terms = credentials.find(({ name }) => name === placement.name);
    const objection = terms ? objectionTo(placement, head, terms) : "no policy of this pod has it";
    if (objection) use.unswapped.push(`${placement.name} was not sent: ${objection}`);
    else use.swapped.push(placement);
  }
  return use;
}

export const namesUsed = ({ swapped }: CredentialUse): string[] => unique(swapped.map(({ name }) => name)).sort();

/** Replaces each placeholder in a header's value, also inside `Basic`. `secretOf` gives nothing for one that stays. */
export function swapInHeader(value: string, secretOf: (name: string) => string | undefined): string {
  const swap = (text: string): string => text.replace(PLACEHOLDER, (whole, name) => secretOf(name) ?? whole);
  const [, scheme, encoded] = BASIC.exec(value) ?? [];
  if (!encoded) return swap(value);
  const login = Buffer.from(encoded, "base64").toString("latin1");
  const swapped = swap(login);
  return swapped === login ? value : scheme + Buffer.from(swapped, "latin1").toString("base64");
}

function placements({ url, headers }: RequestHead): Placement[] {
  const found: Placement[] = [];
  const add = (text: string, place: Placement["place"], field: string): void => {
    if (!text.includes(PLACEHOLDER_PREFIX)) return;
    for (const [, name = ""] of text.matchAll(PLACEHOLDER)) found.push({ name, place, field });
  };
  for (const field in headers) {
    const value = headers[field] as string;
    const encoded = BASIC.exec(value)?.[2];
    const place = field === "authorization" && value.startsWith("AWS4-") ? "signature" : "header";
    add(encoded ? Buffer.from(encoded, "base64").toString("latin1") : value, place, field);
  }
  // An AWS SDK sends whatever it was given as a session token. Signing again replaces that.
  const signs = found.some(({ place }) => place === "signature");
  if (percentDecode(url.search).includes(PLACEHOLDER_PREFIX)) {
    for (const [field, value] of url.searchParams) {
      add(value, field === "X-Amz-Credential" ? "presigned" : "query", field);
    }
  }
  return signs ? found.filter(({ field }) => field !== "x-amz-security-token") : found;
}

function objectionTo({ place, field }: Placement, { method, url }: RequestHead, terms: CredentialTerms) {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const isSecure = url.protocol === "https:" || url.protocol === "wss:";
  if (!terms.hosts.some((pattern) => matchesHost(pattern, host))) return `${host} is not one of its hosts`;
  if (!isSecure && !terms.plaintext) return "the connection has no TLS, and the entry does not set plaintext";
  if (ECHOING_METHODS.has(method.toUpperCase())) return `a server answers ${method} with the request itself`;
  if (place === "header" && !isLoginHeader(field) && field !== terms.header?.toLowerCase()) {
    return `the header ${field} is not for authentication, and is not the entry's header`;
  }
  if (place === "query" && field !== terms.queryParameter) return `${field} is not the entry's queryParameter`;
  return undefined;
}

export function holdsPlaceholder(headerValue: string): boolean {
  return swapInHeader(headerValue, () => "") !== headerValue;
}
