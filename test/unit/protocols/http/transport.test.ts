import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "#runtime/listen.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { createExchange } from "#sidecar/capture/exchange.ts";
import { Transport } from "#sidecar/transport/transport.ts";

async function send(server, via, headers, body = undefined) {
  const url = new URL(`http://127.0.0.1:${await listen(server.unref(), 0, "127.0.0.1")}`);
  const request = { via, method: body ? "POST" : "GET", url, path: "/", headers: { host: url.host, ...headers }, body };
  return new Transport(createOutbound(undefined, [])).send({ ...request, signal: new AbortController().signal }, false);
}

test("a server that switches protocols hands over its connection, with the bytes that came early", async () => {
  const server = createServer().on("upgrade", (_, socket) => {
    socket.write("HTTP/1.1 101 Switching\r\nconnection: Upgrade\r\nupgrade: websocket\r\n\r\nhello ");
    socket.once("data", (bytes) => socket.end(bytes));
  });
  const { status, socket } = await send(server, "upgrade", { upgrade: "websocket" });
  socket.write("again");
  expect([status, await text(socket)]).toEqual([101, "hello again"]);
});

test("a switch that nobody offered fails the call", async () => {
  const server = createServer(({ socket }) =>
    socket.write("HTTP/1.1 101 S\r\nconnection: Upgrade\r\nupgrade: x\r\n\r\n"),
  );
  await expect(send(server, "http", {})).rejects.toThrow("no response");
});

test.each(["in its trailers", "in its only block of fields"])("gRPC's status arrives %s", async (where) => {
  const server = createHttp2Server().on("stream", async (stream, { te }) => {
    await once(stream.resume(), "end");
    const ending = { "grpc-status": te === "trailers" ? "0" : "13" };
    if (where !== "in its trailers") return stream.respond(ending, { endStream: true });
    stream.respond({}, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers(ending)).end("reply");
  });
  const { headers, body, trailers } = await send(
    server,
    "http2",
    { "content-type": "application/grpc" },
    Buffer.alloc(5),
  );
  await text(body);
  expect({ ...headers, ...trailers }["grpc-status"]).toBe("0");
});

test.each([
  ["http", createServer],
  ["http2", createHttp2Server],
])("a response that the sidecar cuts never looks whole over %s", async (via, create) => {
  const server = create((request, response) => {
    const exchange = createExchange(request, response, new URL("http://localhost"), { path: "/" });
    exchange.respond(200, {}).write("half", () => setTimeout(exchange.cut, 50));
  });
  await expect(text((await send(server, via, {})).body)).rejects.toThrow();
});
