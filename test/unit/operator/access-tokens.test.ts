import { expect, test } from "vitest";
import { AccessTokens } from "#operator/credentials/access-tokens.ts";
import { TokenEndpoint } from "#operator/credentials/token-endpoint.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { sendJson, serve } from "../../support/servers.ts";

const MINUTE = 60_000;
const quiet = { warn() {}, error() {} };
const request = { tokenUrl: "https://provider.test/token", clientId: "agent", clientSecret: "made-up" };
const client = { namespace: "agents", secretName: "crm", request, firstRefreshToken: "refresh-0" };

/** Replicas that share a store with version checks, and a provider that rotates its refresh tokens. */
function rig() {
  const state = { now: 0, presented: [], storeIsDown: false, answer: undefined };
  const grants = new Map();
  const reachable = () => (state.storeIsDown ? Promise.reject(new Error("down")) : Promise.resolve());
  const store = {
    read: ({ id }) => reachable().then(() => grants.get(id) ?? { grant: { attempts: {} } }),
    async write({ id }, { grant, version }) {
      await reachable();
      if (grants.get(id)?.version !== version) return false;
      return Boolean(grants.set(id, { grant, version: `${version}+` }));
    },
  };
  const endpoint = {
    async ask(_request, refreshToken) {
      const serial = state.presented.push(refreshToken);
      const reply = { accessToken: `access-${serial}`, refreshToken: `refresh-${serial}`, lifetimeSeconds: 3600 };
      return state.answer ? state.answer(reply) : reply;
    },
  };
  const clock = { now: () => new Date(state.now), sleep: () => new Promise(setImmediate) };
  return { state, replica: () => new AccessTokens({ store, endpoint, clock, log: quiet }) };
}

test("replicas that race ask once, and renew before the token ends with the rotated refresh token", async () => {
  const { state, replica } = rig();
  const replicas = [replica(), replica(), replica()];
  const round = () => Promise.all(replicas.map(async (one) => (await one.current(client))?.token));
  for (const [minutes, token] of [
    [0, "access-1"],
    [39, "access-1"],
    [41, "access-2"],
  ]) {
    state.now = minutes * MINUTE;
    await round();
    expect(await round()).toEqual([token, token, token]);
  }
  expect(state.presented).toEqual(["refresh-0", "refresh-1"]);
});

test("an edit of the entry goes on with the newest refresh token, and a new one in the Secret starts afresh", async () => {
  const { state, replica } = rig();
  await replica().current(client);
  await replica().current({ ...client, secretName: "renamed", request: { ...request, scopes: ["more"] } });
  await replica().current({ ...client, firstRefreshToken: "other" });
  await replica().current({ ...client, namespace: "another" });
  expect(state.presented).toEqual(["refresh-0", "refresh-1", "other", "refresh-0"]);
});

test("while the provider fails, the token lasts to its end, and the waits grow", async () => {
  const { state, replica } = rig();
  const tokens = replica();
  await tokens.current(client);
  state.answer = () => ({ problem: "no token" });
  for (state.now = 41 * MINUTE; state.now < 60 * MINUTE; state.now += 2000) {
    expect(await tokens.current(client)).toMatchObject({ token: "access-1" });
  }
  expect(state.presented.length).toBeLessThan(15);
  await expect(tokens.current(client)).rejects.toThrow("no token");
  Object.assign(state, { answer: undefined, now: 66 * MINUTE });
  expect(await tokens.current(client)).toMatchObject({ kind: "token" });
});

test("a rotated refresh token is kept through an outage of the store, and nobody uses the spent one", async () => {
  const { state, replica } = rig();
  const [holder, other] = [replica(), replica()];
  let release: () => void;
  state.answer = (reply) =>
    new Promise((resolve) => {
      release = () => resolve(reply);
    });
  const asking = holder.current(client);
  await new Promise(setImmediate);
  expect(await other.current(client)).toBeUndefined();
  Object.assign(state, { storeIsDown: true, now: 10 * MINUTE, answer: undefined });
  release();
  await expect(other.current(client)).rejects.toThrow("down");
  await new Promise(setImmediate);
  state.storeIsDown = false;
  await other.current(client);
  await asking;
  state.now = 41 * MINUTE;
  await other.current(client);
  expect(state.presented).toEqual(["refresh-0", "refresh-1"]);
});

test("the claim of a replica that has died is taken over", async () => {
  const { state, replica } = rig();
  state.answer = () => new Promise(() => {});
  void replica().current(client);
  await new Promise(setImmediate);
  state.answer = undefined;
  const survivor = replica();
  expect(await survivor.current(client)).toBeUndefined();
  state.now = 31_000;
  expect(await survivor.current(client)).toMatchObject({ token: "access-2" });
});

async function askOf(handle) {
  const [{ url, requests }, logged] = [await serve(handle), []];
  const endpoint = new TokenEndpoint(createOutbound(undefined, []), { warn: (fields) => logged.push(fields) });
  return { reply: await endpoint.ask({ ...request, tokenUrl: `${url}/token` }, "refresh-0"), requests, logged };
}
const bearer = { access_token: "access", token_type: "Bearer" };

test.each([
  { name: "a page", send: (response) => response.end("private words") },
  { name: "an error of its own", send: (response) => sendJson(response, { error: "private words" }, 400) },
  { name: "a redirect", send: (response) => response.writeHead(307, { location: "/private" }).end() },
  { name: "a closed connection", send: (response) => response.destroy() },
  { name: "a reply past the limit", send: (response) => sendJson(response, { ...bearer, pad: "x".repeat(70_000) }) },
  { name: "a token of two lines", send: (response) => sendJson(response, { ...bearer, access_token: "private\nb" }) },
  { name: "a token with a failing status", send: (response) => sendJson(response, bearer, 500) },
])("$name tells nothing of the server", async ({ send }) => {
  const { reply, requests, logged } = await askOf((_request, response) => send(response));
  expect(reply).toEqual({ problem: "the token endpoint gave no bearer token; the operator's log has the cause" });
  expect([requests.length, logged.length]).toEqual([1, 1]);
  expect(JSON.stringify(logged)).not.toContain("private");
});

test("a standard error shows its code, and not its description", async () => {
  const body = { error: "invalid_grant", error_description: "private words" };
  const { reply } = await askOf((_request, response) => sendJson(response, body, 400));
  expect(reply.problem).toMatch(/^the token endpoint answered invalid_grant: .*put a new one in the Secret$/);
});

test("a refresh token is kept from a reply that has nothing else of use", async () => {
  const body = { ...bearer, token_type: "mac", refresh_token: "refresh-1" };
  const { reply } = await askOf((_request, response) => sendJson(response, body));
  expect(reply).toEqual({ problem: expect.any(String), refreshToken: "refresh-1" });
});
