import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { createAuthority, issueCertificate } from "#runtime/certificates.ts";
import { listen } from "#runtime/listen.ts";

const DAY_MS = 86_400_000;

export async function privateTls(names = ["localhost", "127.0.0.1"]) {
  const authority = await createAuthority("test CA", DAY_MS);
  return { ca: authority.cert, ...(await issueCertificate(authority, names, DAY_MS)) };
}

/** An HTTP server on loopback that notes each request, and then hands it over with its body read. */
export async function serve(handle, tls = undefined) {
  const requests = [];
  const listener = async (request, response) => {
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    await handle(request, response, body);
  };
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).unref();
  const port = await listen(server, 0, "127.0.0.1");
  return { server, port, requests, url: tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}` };
}

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}
