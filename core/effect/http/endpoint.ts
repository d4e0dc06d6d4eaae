import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import { BUILT_IN_PACKS } from "#core/knowledge/packs.ts";
import type { PackRoute } from "#crds/pack.ts";
import type { Endpoint } from "#crds/policy.ts";
import { METHOD_OVERRIDE_HEADERS } from "./call.ts";
import { type InferenceCall, inferenceCall, isInferencePath, isMcpPath, namesAnotherAction } from "./conventions.ts";
import { percentDecode } from "./fields.ts";

export type EndpointProtocol = Exclude<Endpoint["protocol"], "PostgreSQL">;

/** All that decides which protocol a request is read in. The body is not part of it: an agent can shape that at will. */
export interface RequestHead {
  method: string;
  url: URL;
  /** With names in lower case. */
  headers: Record<string, string>;
  /** The request's target as it was sent. `url` has lost its dot segments, and the server may not drop them. */
  rawTarget?: string;
}

export const PATH_OVERRIDE_HEADERS = ["x-original-url", "x-rewrite-url"];
const OVERRIDE_HEADERS = [...METHOD_OVERRIDE_HEADERS, ...PATH_OVERRIDE_HEADERS];
const OVERRIDE_FIELD = /^(_method|[_$]httpmethod|x-http-method(-override)?)(\[|$)/i;
/** Dot segments, parameters, and what a second round of decoding would turn into something else. */
const AMBIGUOUS_PATH = /\/\.\.?(\/|$)|[;\\?#\p{Cc}]|%[0-9a-f]{2}/iu;

/** The protocol that the policy declares for a request, or that its path follows by convention. */
export function endpointProtocol(
  request: RequestHead,
  declared: Endpoint[],
): Exclude<EndpointProtocol, "HTTP"> | undefined {
  const route = readRoute(request, declared);
  if (!route) return undefined;
  const inference = findInference(request, route);
  if (inference) return inference.protocol;
  if (!isMcpMethod(request)) return undefined;
  if (route.protocols.includes("MCP")) return "MCP";
  if (route.path === "" && isOtherRpcHost(hostName(request.url))) return undefined;
  return isMcpPath(route.path) && !namesAnotherAction(request, route.path) ? "MCP" : undefined;
}

/** The call to a model that the request is, if any. That includes calls that propose no tools, such as embeddings. */
export function modelCall(request: RequestHead, declared: Endpoint[]): InferenceCall | undefined {
  const route = readRoute(request, declared);
  return route && findInference(request, route);
}

/** The path to compare with conventions. Absent where the request is redirected, or a policy calls it a plain API. */
export const conventionalPath = (request: RequestHead, declared: Endpoint[]): string | undefined =>
  readRoute(request, declared)?.path;

export const declaredProtocols = (request: RequestHead, declared: Endpoint[]): EndpointProtocol[] =>
  readRoute(request, declared)?.protocols ?? [];

/** The protocol that takes the POSTs to a path that a route spells out. At a root, MCP takes only JSON-RPC. */
export function protocolOfRoute({ host, method = "POST", path, calls }: PackRoute, declared: Endpoint[]) {
  if (!method.includes("POST")) return undefined;
  const origin = `https://${wordList(host)[0]?.replaceAll("*", "any")}`;
  return wordList(path)
    .filter((one) => !one.includes("*") && (one !== "/" || calls) && URL.canParse(origin + one))
    .map((one) => endpointProtocol({ method: "POST", url: new URL(origin + one), headers: {} }, declared))
    .find(Boolean);
}

/** The line of policy that declares the endpoint at a URL. */
export function endpointDeclaration(url: URL, protocol: EndpointProtocol): string {
  const port = url.port && `port: ${url.port}, `;
  // The agent chose the path, so a `*` in it must not become a wildcard.
  const path = JSON.stringify(url.pathname.replaceAll("*", "%2A"));
  return `endpoints: [{host: "${hostName(url)}", ${port}path: ${path}, protocol: ${protocol}}]`;
}

interface Route {
  /** Decoded, with no empty segment and no slash at the end. The root is the empty text. */
  path: string;
  /** What the policy declares here. */
  protocols: EndpointProtocol[];
}

/** Absent where the request can only be read as plain HTTP. */
function readRoute(request: RequestHead, declared: Endpoint[]): Route | undefined {
  if (isRedirected(request)) return undefined;
  const path = tidy(decode(request.url.pathname));
  const protocols = declared.flatMap((one) =>
    one.protocol !== "PostgreSQL" && covers(one, request.url, path) ? one.protocol : [],
  );
  return protocols.includes("HTTP") ? undefined : { path, protocols };
}

/** Whether a server may act on another method or path than the one that the request seems to have. */
export function isRedirected({ url, headers, rawTarget }: RequestHead): boolean {
  return (
    OVERRIDE_HEADERS.some((name) => headers[name] !== undefined) ||
    AMBIGUOUS_PATH.test(decode(rawTarget?.split("?", 1)[0] ?? url.pathname)) ||
    (url.search !== "" && [...url.searchParams.keys()].some((name) => OVERRIDE_FIELD.test(name)))
  );
}

function covers({ host, port, path: declaredPath = "", protocol }: Endpoint, url: URL, path: string): boolean {
  if (!matchesHost(host, hostName(url))) return false;
  if (port !== undefined && port !== Number(url.port || (/^(http|ws)s:$/.test(url.protocol) ? 443 : 80))) return false;
  // Many servers ignore a path's case, so another spelling must not escape a declaration that tightens.
  const fold = (text: string): string => (protocol === "HTTP" ? text.toLowerCase() : text);
  const glob = declaredPath.split("*").map((piece) => literal(decode(piece)));
  return matchesGlob(fold(`${tidy(glob.join("*"))}/*`), fold(`${literal(path)}/`));
}

function findInference(request: RequestHead, { path, protocols }: Route): InferenceCall | undefined {
  const call = inferenceCall(request.method, path);
  if (!call) return undefined;
  const isDeclared = protocols.some((protocol) => protocol !== "MCP" && protocol === (call.protocol ?? protocol));
  return isDeclared || (isInferencePath(call, request) && !namesAnotherAction(request, path)) ? call : undefined;
}

const RPC_HOSTS = BUILT_IN_PACKS.flatMap(({ routes = [] }) =>
  routes.flatMap(({ host, calls }) => (calls ? wordList(host) : [])),
);

/** MCP is not the only JSON-RPC that is served at a host's root. */
const isOtherRpcHost = (host: string): boolean => RPC_HOSTS.some((pattern) => matchesHost(pattern, host));

/** In MCP, a DELETE only ends a session. */
const isMcpMethod = ({ method, headers }: RequestHead): boolean =>
  method === "POST" || method === "GET" || (method === "DELETE" && headers["mcp-session-id"] !== undefined);

const hostName = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, "");
const decode = (path: string): string => (path.includes("%") ? percentDecode(path) : path);
const literal = (text: string): string => text.replaceAll("*", "%2A");
const tidy = (path: string): string => path.replace(/\/+/g, "/").replace(/\/$/, "");
