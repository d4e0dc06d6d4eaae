import type { Endpoint } from "#crds/policy.ts";
import { splitWords, wordSet } from "../tool/verbs.ts";
import { declaredProtocols, endpointProtocol, isRedirected, modelCall, type RequestHead } from "./endpoint.ts";
import { percentDecode } from "./fields.ts";
import { isApiServer, isKubernetesPath } from "./kubernetes-path.ts";

/** A model's session, whose tool calls no dialect reads. */
export const LIVE_SESSION = /\/v1\/realtime$|\/openai\/realtime$|[./](Bidi|Stream)?GenerateContent\w*$/;

/** In a path or a subprotocol, these name a terminal, a tunnel, a remote control or a broker's binary protocol. */
const UNREADABLE = wordSet(`exec attach portforward terminal terminals term xterm shell webshell tty pty ttyd webtty
  gotty wetty ssh webssh telnet console vnc novnc vncwebsocket websockify rdp guacamole spice tunnel wstunnel chisel tcp
  socks derp spdy k8s devtools cdp playwright puppeteer webdriver kernels mqtt mqttv amqp amqpwsb wamp xmpp`);
/** AWS Session Manager's shells, and the relays of Google's IAP and of Microsoft's dev tunnels. */
const TUNNEL_HOST = /^ssmmessages\.|^tunnel\.cloudproxy\.app$|\.tunnels\.api\.visualstudio\.com$/;

/**
 * Whether a socket's messages can be judged one by one. Any other socket is gated as a whole, and then passes unread.
 * The decision and the sidecar both ask here, so a socket that opens without asking is always one that is read.
 */
export function isReadableSocket(head: RequestHead, declared: Endpoint[]): boolean {
  const { method, url, headers } = head;
  const path = percentDecode(url.pathname);
  if (method !== "GET" || headers.upgrade?.toLowerCase() !== "websocket" || isRedirected(head)) return false;
  if (isApiServer(url) || isKubernetesPath(path) || isModelSocket(head, declared)) return false;
  if (isMcpSocket(head, declared)) return true;
  const names = [...path.split("/"), ...subprotocols(headers)].flatMap(wordsOf);
  return !TUNNEL_HOST.test(url.hostname) && !names.some((name) => UNREADABLE.has(name));
}

/** Whether the address alone says MCP. A host's root does not, as it does over HTTP: all kinds of sockets are served there. */
export function isMcpSocket(head: RequestHead, declared: Endpoint[]): boolean {
  if (endpointProtocol(head, declared) !== "MCP") return false;
  return head.url.pathname !== "/" || declaredProtocols(head, declared).includes("MCP");
}

export const subprotocols = (headers: RequestHead["headers"]): string[] =>
  headers["sec-websocket-protocol"]?.split(",").map((name) => name.trim()) ?? [];

/** Both `port-forward` and `v4.channel.k8s.io` have a word that splitting alone would miss. */
const wordsOf = (name: string): string[] => [
  ...splitWords(name),
  ...name.toLowerCase().replace(/[-_]/g, "").split("."),
];

function isModelSocket(head: RequestHead, declared: Endpoint[]): boolean {
  const call = modelCall({ ...head, method: "POST" }, declared);
  // Chat rooms have sockets at `/api/chat` and `/v1/messages`, and no model does.
  const isModelPath = call !== undefined && (!call.common || call.name === "/responses");
  return isModelPath || modelCall(head, declared) !== undefined || LIVE_SESSION.test(head.url.pathname);
}
