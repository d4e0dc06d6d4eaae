import type { IncomingMessage, RequestListener, Server } from "node:http";
import type { Socket } from "node:net";
import { errorMessage } from "#core/contract/errors.ts";
import type { Connections } from "./connections.ts";
import { patientServer } from "./http-reader.ts";
import { parseAuthority } from "./target.ts";

const ABSOLUTE_FORM = /^(https?):\/\/([^/?#]*)([^#]*)$/i;

/** The explicit HTTP proxy. A request that names no other server is for the sidecar's own API. */
export function proxyServer(connections: Connections, ownApi: RequestListener): Server {
  const server = patientServer((request, response, upgrade) => {
    const [, scheme, authority = "", rest = ""] = ABSOLUTE_FORM.exec(request.url ?? "") ?? [];
    if (scheme === undefined) return ownApi(request, response);
    try {
      const { host, port = scheme.length === "https".length ? 443 : 80 } = parseAuthority(authority);
      const path = rest.startsWith("/") ? rest : `/${rest}`;
      // RFC 9112, 3.2.2: a proxy goes by the target, and replaces the Host header.
      request.headers.host = authority;
      connections.reader.serve(request, response, { scheme, target: { host, port, named: true }, path, upgrade });
    } catch (error) {
      response.writeHead(400, { "content-type": "text/plain" }).end(`CB4A: ${errorMessage(error)}\n`);
    }
  });

  return server.on("connect", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy());
    try {
      const { host, port = 443 } = parseAuthority(request.url ?? "");
      socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      socket.unshift(head);
      connections.accept(socket, { host, port, named: true });
    } catch (error) {
      socket.end(`HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\nCB4A: ${errorMessage(error)}\n`);
    }
  });
}
