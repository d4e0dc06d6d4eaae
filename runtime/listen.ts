import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

/** Resolves to the port, which the system chooses when asked for 0. */
export async function listen(server: Server, port: number, host?: string): Promise<number> {
  await once(server.listen({ port, host, backlog: 4096 }), "listening");
  return (server.address() as AddressInfo).port;
}
