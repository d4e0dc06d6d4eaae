import type { Socket } from "node:net";
import { Agent, buildConnector, type Dispatcher } from "undici";
import { endpointOf, type Routes, type UpstreamProxy } from "./upstream-proxy.ts";

type DispatcherOptions = Omit<Agent.Options, "connect"> & { connect?: { timeout?: number; allowH2?: boolean } };

/** An undici client that sends each request directly or through the upstream proxy, and always verifies certificates. */
export class RoutedDispatcher extends Agent {
  readonly #routes: Routes;
  readonly #options: DispatcherOptions;
  /** A new login makes a new proxy. The connections of the old one close when they have been idle. */
  readonly #clients = new WeakMap<UpstreamProxy, { tunnelling: Dispatcher; forwarding: Dispatcher }>();

  constructor(routes: Routes, options: DispatcherOptions = {}) {
    const { secureContext } = routes;
    super({ ...options, connect: buildConnector({ ...options.connect, secureContext, rejectUnauthorized: true }) });
    this.#routes = routes;
    this.#options = options;
  }

  override dispatch(request: Agent.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    if (!this.#routes.proxy) return super.dispatch(request, handler);
    const url = new URL(request.origin ?? "");
    void this.#routes.proxyFor(endpointOf(url)).then((proxy) => {
      if (!proxy) return super.dispatch(request, handler);
      const { tunnelling, forwarding } = this.#clientsOf(proxy);
      // Proxies commonly allow CONNECT only to port 443, and drop an `Upgrade` that is not in a tunnel.
      return (url.protocol === "http:" && !request.upgrade ? forwarding : tunnelling).dispatch(request, handler);
    });
    return true;
  }

  #clientsOf(proxy: UpstreamProxy) {
    const clients = this.#clients.get(proxy) ?? {
      tunnelling: tunnellingClient(proxy, this.#options),
      forwarding: forwardingClient(proxy, this.#options),
    };
    this.#clients.set(proxy, clients);
    return clients;
  }
}

function tunnellingClient(proxy: UpstreamProxy, options: DispatcherOptions): Dispatcher {
  const secure = buildConnector({ ...options.connect, secureContext: proxy.secureContext, rejectUnauthorized: true });
  const connect: buildConnector.connector = (server, done) => {
    const opened = (httpSocket: Socket): void =>
      server.protocol === "https:" ? secure({ ...server, httpSocket }, done) : done(null, httpSocket);
    proxy
      .tunnel(endpointOf(new URL(`${server.protocol}//${server.host}`)))
      .then(opened)
      .catch((error) => done(error, null));
  };
  return new Agent({ ...options, connect });
}

function forwardingClient(proxy: UpstreamProxy, options: DispatcherOptions): Dispatcher {
  const connect: buildConnector.connector = (_server, done) => {
    proxy.open().then(
      (socket) => done(null, socket),
      (error) => done(error, null),
    );
  };
  return new Agent({ ...options, connect }).compose((dispatch) => (request, handler) => {
    const url = new URL(request.origin ?? "");
    // Every client of ours gives its headers as a record, and so does `fetch`.
    const headers = { ...(request.headers as Record<string, string>), ...proxy.headers() };
    return dispatch(
      { ...request, path: url.origin + request.path, headers },
      {
        onRequestStart: (controller, context) => handler.onRequestStart?.(controller, context),
        onResponseStart(controller, status, fields, reason) {
          const refusal = proxy.refusal(request.method, endpointOf(url), status, fields);
          if (refusal) controller.abort(refusal);
          else handler.onResponseStart?.(controller, status, fields, reason);
        },
        onResponseData: (controller, chunk) => handler.onResponseData?.(controller, chunk),
        onResponseEnd: (controller, trailers) => handler.onResponseEnd?.(controller, trailers),
        onResponseError: (controller, error) => handler.onResponseError?.(controller, error),
      },
    );
  });
}
