import { onTestFinished } from "vitest";
import { createOutbound } from "#runtime/outbound.ts";
import { Transport } from "#sidecar/transport/transport.ts";
import { TestClock } from "#test/support/clock.ts";
import { MemoryOperator } from "#test/support/memory/operator.ts";
import { MemorySidecar } from "#test/support/memory/sidecar.ts";
import { sendJson, serve } from "#test/support/servers.ts";

export const issued = (name: string, value, rest = {}) => ({
  ...{ name, value, policy: "agents/test", hosts: ["127.0.0.1"], plaintext: true },
  ...rest,
});

export const token = (value: string, rest = {}) => ({ kind: "token", token: value, ...rest });

/** The real pipeline and transport, with these credentials, before a server on loopback. */
export async function rig(credentials, { spec = undefined, answer = (..._) => undefined } = {}) {
  const server = await serve(async (request, response, body) => {
    if ((await answer(request, response, body)) === undefined) sendJson(response, {});
  });
  onTestFinished(() => void server.server.close().closeAllConnections());
  const clock = new TestClock();
  const operator = new MemoryOperator(clock);
  const transport = new Transport(createOutbound(undefined, []));
  const sidecar = new MemorySidecar(operator, clock, { spec, transport });
  const issue = (list) => {
    sidecar.config = { ...sidecar.config, snapshot: { ...sidecar.config.snapshot, credentials: list } };
  };
  issue(credentials);
  const send = (path: string, headers = {}, init = {}) =>
    sidecar.fetch(server.url + path, { method: "GET", headers, ...init });
  return { server, clock, operator, sidecar, issue, send, last: () => server.requests.at(-1) };
}
