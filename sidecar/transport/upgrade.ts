import { type IncomingMessage, request } from "node:http";
import type { Dial } from "./dial.ts";
import { forwardedHeaders, relayedHeaders } from "./headers.ts";
import type { Outgoing, Reply } from "./messages.ts";

/** Offers to switch protocols, on a connection of its own. A server that declines gives an ordinary response. */
export async function switchProtocols(dial: Dial, { method, url, path, headers, signal }: Outgoing): Promise<Reply> {
  const connection = await dial(url, "http/1.1");
  const offer = { ...forwardedHeaders(headers), connection: "Upgrade", upgrade: headers.upgrade };
  const toReply = (response: IncomingMessage): Reply => ({
    status: response.statusCode as number,
    headers: relayedHeaders(response.headers),
    body: response,
  });
  return new Promise((resolve, reject) => {
    request({ method, path, headers: offer, signal, createConnection: () => connection })
      .on("response", (response) => resolve(toReply(response.once("close", () => connection.destroy()))))
      .on("upgrade", (response, socket, head) => {
        socket.unshift(head);
        const answer = toReply(response);
        const switching = { connection: "Upgrade", upgrade: response.headers.upgrade };
        resolve({ ...answer, headers: { ...answer.headers, ...switching }, socket });
      })
      .on("error", reject)
      .end();
  });
}
