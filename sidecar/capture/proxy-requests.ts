import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { errorMessage } from "#core/contract/errors.ts";
import { parseAuthority, type Target } from "./target.ts";

/** The two things that a client says to a proxy. The sidecar answers them itself, whichever proxy they were meant for. */

const ABSOLUTE_FORM = /^(https?):\/\/([^/?#]*)([^#]*)$/i;

interface Reader {
  serve(request: IncomingMessage, response: ServerResponse, to: Destination): void;
}

export type Destination = { scheme: string; target: Target; path: string; upgrade?: Socket };
export type AcceptTunnel = (socket: Socket, target: Target) => void;

/** False if the request names no server, and so is not for a proxy. */
export function serveAbsoluteForm(
  reader: Reader,
  request: IncomingMessage,
  response: ServerResponse,
  upgrade?: Socket,
): boolean {
  const [, scheme, authority = "", rest = ""] = ABSOLUTE_FORM.exec(request.url ?? "") ?? [];
  if (scheme === undefined) return false;
  try {
    const { host, port = scheme.length === "https".length ? 443 : 80 } = parseAuthority(authority);
    const path = rest.startsWith("/") ? rest : `/${rest}`;
    // RFC 9112, 3.2.2: a proxy goes by the target, and replaces the Host header.
    request.headers.host = authority;
    reader.serve(request, response, { scheme, target: { host, port, named: true }, path, upgrade });
  } catch (error) {
    response.writeHead(400, { "content-type": "text/plain" }).end(`CB4A: ${errorMessage(error)}\n`);
  }
  return true;
}

export function serveConnect(accept: AcceptTunnel, request: IncomingMessage, socket: Socket, head: Buffer): void {
  socket.on("error", () => socket.destroy());
  try {
    const { host, port = 443 } = parseAuthority(request.url ?? "");
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    socket.unshift(head);
    accept(socket, { host, port, named: true, tunnelled: true });
  } catch (error) {
    socket.end(`HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\nCB4A: ${errorMessage(error)}\n`);
  }
}
