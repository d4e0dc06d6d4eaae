import type { IncomingMessage, RequestListener } from "node:http";
import { errorMessage } from "#core/contract/errors.ts";
import { type Json, stringifyJson } from "#core/contract/json.ts";
import type { Answer } from "#core/contract/link.ts";
import type { ConfigWatcher } from "./link/config-watcher.ts";
import { type OperatorClient, OperatorRefusal } from "./link/operator-client.ts";
import type { SidecarMetrics } from "./metrics.ts";
import { explainAnswer } from "./pipeline/outcomes.ts";

const MAX_WAIT_SECONDS = 60;

type Reply = { status: number; type?: string; body: string };
type Route = (request: IncomingMessage, url: URL) => Promise<Reply | undefined>;

const json = (status: number, value: unknown): Reply => ({
  status,
  type: "application/json",
  body: `${stringifyJson(value as Json)}\n`,
});

function serving(...routes: Route[]): RequestListener {
  return async (request, response) => {
    let reply: Reply | undefined;
    try {
      const url = new URL(request.url ?? "/", "http://sidecar");
      for (const route of routes) reply ??= await route(request, url);
    } catch (error) {
      const { status, reason } = error instanceof OperatorRefusal ? error : { status: 503, reason: "operator-down" };
      reply = json(status, { reason, message: errorMessage(error) });
    }
    const { status, type = "text/plain", body } = reply ?? json(404, { reason: "not-found", message: "no such route" });
    response.writeHead(status, { "content-type": type }).end(body);
  };
}

function statusRoutes(config: ConfigWatcher, { registry }: SidecarMetrics): Route {
  return async (_request, { pathname }) => {
    if (pathname === "/healthz") return { status: 200, body: "ok\n" };
    if (pathname === "/metrics") return { status: 200, type: registry.contentType, body: await registry.metrics() };
    if (pathname !== "/readyz") return undefined;
    return config.current() ? { status: 200, body: "ok\n" } : { status: 503, body: "no policy yet\n" };
  };
}

/** An agent may follow or withdraw its own requests. Nothing here lets a call run. */
function approvalRoutes(operator: OperatorClient): Route {
  return async ({ method }, { pathname, searchParams }) => {
    const name = /^\/v1\/approvals\/([a-z0-9.-]{1,253})$/.exec(pathname)?.[1];
    if (name === undefined) return undefined;
    if (method === "DELETE") return json(200, inForce(await operator.withdraw(name)));
    const seconds = Number(searchParams.get("wait") ?? 0);
    if (method === "GET" && seconds >= 0 && seconds <= MAX_WAIT_SECONDS) {
      return json(200, inForce(await operator.wait(name, seconds * 1000)));
    }
    return json(400, { reason: "bad-request", message: `use DELETE, or GET with wait=0 to ${MAX_WAIT_SECONDS}` });
  };
}

function inForce(answer: Answer): object {
  if (answer.state !== "approved" && answer.state !== "granted") return explainAnswer(answer);
  return { status: "approved", message: "Repeat the call, unchanged, to run it.", approval: answer.approval };
}

/** For the kubelet and Prometheus. It is the only port that other pods can reach. */
export const statusApi = (config: ConfigWatcher, metrics: SidecarMetrics): RequestListener =>
  serving(statusRoutes(config, metrics));

export const loopbackApi = (
  config: ConfigWatcher,
  metrics: SidecarMetrics,
  operator: OperatorClient,
): RequestListener => serving(statusRoutes(config, metrics), approvalRoutes(operator));
