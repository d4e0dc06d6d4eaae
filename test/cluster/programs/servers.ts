import { createSocket } from "node:dgram";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { startToolServer } from "../../support/tool-server.ts";

/** The pod that agents call: MCP over TLS, a protocol in which the server speaks first, UDP, and a report of all it saw. */

const tools = await startToolServer({ cert: process.env.CERT, key: process.env.KEY });
const seen = { connections: 0, datagrams: 0 };

createServer((socket) => tools.server.emit("connection", socket)).listen(443);
createServer((socket) => socket.on("error", () => {}).end(`greeting ${++seen.connections}\n`)).listen(5432);
createSocket("udp6")
  .on("message", () => seen.datagrams++)
  .bind(7000);
createHttpServer((_request, response) => {
  const { address } = networkInterfaces().eth0.find(({ family, scopeid }) => family === "IPv6" && scopeid === 0);
  const requests = tools.requests.map(({ method, url }) => `${method} ${url}`);
  const authorizations = tools.requests.flatMap(({ headers }) => headers.authorization ?? []);
  response.end(JSON.stringify({ ...seen, authorizations, calls: tools.received, requests, ipv6: address }));
}).listen(8080);
