import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { POD_PORTS } from "#core/contract/pod.ts";
import { PROBE_ADDRESS } from "#runtime/capture-rules.ts";
import { listen } from "#runtime/listen.ts";

const INTERVAL_MS = 100;

/**
 * Listens where the sidecar will, and dials an address on which nothing listens. Only the capture rules can bring the
 * one to the other.
 */
export async function rulesArrive(timeoutMs: number): Promise<boolean> {
  // A debug container can already run, and a connection of its own proves nothing.
  const password = randomUUID();
  const server = createServer((socket) => {
    socket.unref().on("error", () => {});
    socket.once("data", (said) => String(said) === password && server.emit("proof"));
  });
  await listen(server, POD_PORTS.redirect, "127.0.0.1");
  const signal = AbortSignal.timeout(timeoutMs);
  const arrived = once(server, "proof", { signal }).then(
    () => true,
    () => false,
  );
  const dialling = setInterval(() => {
    const socket = connect(POD_PORTS.redirect, PROBE_ADDRESS).unref().end(password);
    // Each attempt is refused until the rules are there.
    socket.on("error", () => {});
  }, INTERVAL_MS);
  return arrived.finally(() => {
    clearInterval(dialling);
    server.close();
  });
}
