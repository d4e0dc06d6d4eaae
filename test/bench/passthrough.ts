import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { Agent } from "undici";

/** The least that Node and undici can do as a proxy: `passthrough PORT PEM_FILE`. */

const [port, pemFile] = process.argv.slice(2);
const pem = readFileSync(pemFile);
const upstream = new Agent({ connect: { ca: pem } });

const relay = (scheme) => (request, response) => {
  const { connection, "proxy-connection": _, ...headers } = request.headers;
  const options = {
    origin: `${scheme}://${headers.host}`,
    path: "/mcp",
    method: request.method,
    headers,
    body: request,
  };
  upstream
    .stream(options, ({ statusCode, headers: answer }) => response.writeHead(statusCode, answer))
    .catch(() => response.destroy());
};

const secure = createTlsServer({ cert: pem, key: pem }, relay("https"));
createServer(relay("http"))
  .on("connect", (_request, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  })
  .listen(Number(port), "127.0.0.1");
