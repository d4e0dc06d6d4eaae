import { type IncomingMessage, request } from "node:http";
import type { Duplex, Readable } from "node:stream";
import type { Dial } from "./dial.ts";
import { forwardedHeaders, relayedHeaders } from "./headers.ts";
import type { Outgoing, Upstream } from "./messages.ts";

/** The server's answer, and its connection if it agreed to switch. */
export interface Switched extends Upstream<Readable> {
  socket?: Duplex;
}

export async function switchProtocols(dial: Dial, { method, url, path, headers, signal }: Outgoing): Promise<Switched> {
  const connection = await dial(url, "http/1.1");
  const offer = { ...forwardedHeaders(headers), connection: "Upgrade", upgrade: headers.upgrade };
  const answerOf = (response: IncomingMessage): Switched => ({
    status: response.statusCode as number,
    headers: relayedHeaders(response.headers),
    body: response,
  });
  return new Promise((resolve, reject) => {
    request({ method, path, headers: offer, signal, createConnection: () => connection })
      .on("response", (response) => resolve(answerOf(response.once("close", () => connection.destroy()))))
      .on("upgrade", (response, socket, head) => {
        socket.unshift(head);
        const answer = answerOf(response);
        const switching = { connection: "Upgrade", upgrade: response.headers.upgrade };
        resolve({ ...answer, headers: { ...answer.headers, ...switching }, socket });
      })
      .on("error", reject)
      .end();
  });
}
