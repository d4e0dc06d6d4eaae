import type { RequestListener, Server } from "node:http";
import type { Socket } from "node:net";
import type { Connections } from "./connections.ts";
import { patientServer } from "./http-reader.ts";
import { type AcceptTunnel, serveAbsoluteForm, serveConnect } from "./proxy-requests.ts";

/** The explicit HTTP proxy. A request that names no other server is for the sidecar's own API. */
export function proxyServer(connections: Connections, ownApi: RequestListener): Server {
  const accept: AcceptTunnel = (socket, target) => connections.accept(socket, target);
  return patientServer((request, response, upgrade) => {
    if (!serveAbsoluteForm(connections.reader, request, response, upgrade)) ownApi(request, response);
  }).on("connect", (request, socket, head) => serveConnect(accept, request, socket as Socket, head));
}
