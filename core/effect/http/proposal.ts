import { InvalidInput } from "#core/contract/errors.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Protocol } from "#crds/scalars.ts";
import { awsService, withoutClientToken } from "./aws.ts";
import { type Content, parseMediaType, readContent, sha256 } from "./content.ts";
import { parseFields, percentDecode } from "./fields.ts";
import { gitService, pushContent, readPush } from "./git.ts";
import { kubernetesContent } from "./kubernetes-content.ts";
import { API_SERVER, isApiServer, isKubernetesPath } from "./kubernetes-path.ts";

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  /** Decompressed. A body too large to hold comes already read. */
  body?: string | Buffer | Content;
  /** Whether the destination is known to be this cluster's API server, which pods reach by address. */
  apiServer?: boolean;
}

/** The parts of a presigned URL that each signing makes afresh. */
const SIGNATURE_FIELD =
  /^(x-(amz|goog)-(algorithm|credential|date|expires|signature|signedheaders|security-token)|oauth_(nonce|timestamp|signature))$/i;
/** Headers that follow from the body's bytes, or that are random for each attempt. */
const DERIVED_HEADER = /^(content-(md5|digest)|x-amz-(content-sha256|checksum-(crc|sha)\w+)|sec-websocket-key)$/;

/** Binds a request by meaning, so that a retry that is signed or ordered anew is the same call. Throws `InvalidInput`. */
export function httpProposal(request: HttpRequest): Proposal {
  const url = parseUrl(request.url);
  const method = request.method.toUpperCase();
  if (!/^[A-Z-]{1,32}$/.test(method)) throw new InvalidInput("http.method: expected a method such as GET or POST");
  const headers = normalizeHeaders(request.headers);
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const server = request.apiServer || isApiServer(url) ? API_SERVER : host;
  const protocol = detectProtocol(url, headers, server);
  const content = readBody(request, protocol, url, headers);
  const carried = awsService(host, headers) ? withoutClientToken(content.arguments) : content.arguments;
  return {
    protocol,
    tool: { server, name: method },
    destination: url.origin + url.pathname,
    host,
    arguments: { method, path: url.pathname, ...readQuery(url), ...carried },
    headers: withoutBoundary(headers),
    attachments: content.attachments,
  };
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) throw new InvalidInput("http.url: expected an http or https URL");
  return url;
}

function normalizeHeaders(given: Record<string, string>): Record<string, string> {
  const entries = Object.entries(given).map(([name, value]) => [name.toLowerCase(), value] as const);
  return Object.fromEntries(entries.filter(([name]) => !DERIVED_HEADER.test(name)));
}

function withoutBoundary(headers: Record<string, string>): Record<string, string> {
  const { essence, boundary } = parseMediaType(headers["content-type"]);
  return boundary ? { ...headers, "content-type": essence } : headers;
}

function detectProtocol(url: URL, headers: Record<string, string>, server: string): Protocol {
  if (server === API_SERVER || isKubernetesPath(percentDecode(url.pathname))) return "kubernetes";
  if (headers.upgrade || url.protocol.startsWith("ws")) return "websocket";
  if (gitService(url.pathname)) return "git";
  return headers["content-type"]?.startsWith("application/grpc") ? "grpc" : "http";
}

function readBody({ body = "" }: HttpRequest, protocol: Protocol, url: URL, headers: Record<string, string>): Content {
  if (typeof body !== "string" && !Buffer.isBuffer(body)) return body;
  const bytes = typeof body === "string" ? Buffer.from(body) : body;
  if (protocol === "kubernetes") return kubernetesContent(bytes, url, headers["content-type"]);
  const isPush = protocol === "git" && gitService(url.pathname) === "push" && bytes.length > 0;
  return isPush ? pushContent(readPush(bytes)) : readContent(bytes, headers["content-type"]);
}

function readQuery({ search, hostname }: URL): JsonObject {
  // Google takes its own API key in the URL, where others take it in a header.
  const authenticates = (name: string): boolean =>
    SIGNATURE_FIELD.test(name) || (name === "key" && hostname.endsWith(".googleapis.com"));
  const fields = Object.entries(parseFields(search.slice(1))).filter(([name]) => !authenticates(name));
  if (fields.length === 0) return {};
  const query = Object.fromEntries(fields);
  return JSON.stringify(query).includes("\ufffd") ? { query, querySha256: sha256(search) } : { query };
}
