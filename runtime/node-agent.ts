import { type ClientRequest, Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Outbound } from "./outbound.ts";
import { endpointOf, type UpstreamProxy } from "./upstream-proxy.ts";

/** What Node calls on an agent, and its types leave out. */
interface AgentHooks {
  addRequest(request: ClientRequest, options: object): void;
  createConnection(options: object, done: (error: Error | null, socket?: Socket) => void): void;
}

/** For a library that takes only an agent of `node:http`, and calls one server. Whether to use the proxy is settled once. */
export async function nodeAgent(outbound: Outbound, url: URL): Promise<HttpAgent> {
  const secure = url.protocol === "https:";
  const agent = secure ? new HttpsAgent({ ca: outbound.ca, keepAlive: true }) : new HttpAgent({ keepAlive: true });
  const to = endpointOf(url);
  const first = await outbound.proxyFor(to);
  if (!first) return agent;

  const current = (): UpstreamProxy => outbound.proxy ?? first;
  async function open(proxy: UpstreamProxy): Promise<Socket> {
    if (!secure) return proxy.open();
    const names = { host: to.host, servername: isIP(to.host) ? undefined : to.host };
    const socket = await proxy.tunnel(to);
    return connectTls({ ...names, socket, secureContext: proxy.secureContext, rejectUnauthorized: true });
  }
  const hooks = agent as unknown as AgentHooks;
  hooks.createConnection = (_options, done) => void open(current()).then((socket) => done(null, socket), done);
  if (secure) return agent;

  const addRequest = hooks.addRequest.bind(agent);
  hooks.addRequest = (request, options) => {
    const proxy = current();
    request.path = url.origin + request.path;
    for (const [name, value] of Object.entries(proxy.headers())) request.setHeader(name, value);
    request.prependListener("response", ({ statusCode = 0, headers }) => {
      const refusal = proxy.refusal(request.method, to, statusCode, headers);
      if (refusal) request.destroy(refusal);
    });
    addRequest(request, options);
  };
  return agent;
}
