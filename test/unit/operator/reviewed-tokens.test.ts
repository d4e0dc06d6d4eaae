import { EventEmitter } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ReviewedTokens } from "#operator/api/reviewed-tokens.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");

class Watch extends EventEmitter {
  heardAt = Date.now();
  objects = new Map();
  get = (_namespace, name) => this.objects.get(name);
  remove(name) {
    const before = this.objects.get(name);
    this.objects.delete(name);
    this.emit("change", undefined, before);
  }
}

/** The real API server's answers are tested with the promises. This one has a clock that can be moved. */
function cluster() {
  const [pods, serviceAccounts, issued] = [new Watch(), new Watch(), new Map()];
  const state = { reviews: 0, refuses: (_claims) => false };
  async function create(_collection, { spec }) {
    state.reviews++;
    const claims = issued.get(spec.token);
    if (claims.exp * 1000 <= Date.now() || state.refuses(claims)) return { status: {} };
    const { name } = claims;
    const extra = {
      "authentication.kubernetes.io/pod-name": [name],
      "authentication.kubernetes.io/pod-uid": [`pod-${name}`],
    };
    const user = { username: `system:serviceaccount:agents:${name}`, uid: `account-${name}`, extra };
    return { status: { authenticated: true, audiences: spec.audiences, user } };
  }
  const tokens = new ReviewedTokens(
    { kube: { create }, informers: { pods, serviceAccounts } },
    async ({ pod }) => pod.name,
  );
  return Object.assign(state, {
    pods,
    serviceAccounts,
    sidecar(name, { kid = "first", seconds = 3600 } = {}) {
      pods.objects.set(name, { metadata: { uid: `pod-${name}` } });
      serviceAccounts.objects.set(name, { metadata: { uid: `account-${name}` } });
      const exp = Date.now() / 1000 + seconds;
      const token = `${encode({ kid })}.${encode({ name, exp })}.signature`;
      issued.set(token, { name, exp, kid });
      return (isAccount = false) => tokens.admit(token, { isAccount }).catch(({ status }) => status);
    },
    pass(seconds) {
      vi.advanceTimersByTime(seconds * 1000);
      pods.heardAt = serviceAccounts.heardAt = Date.now();
    },
  });
}

/** Two sidecars, ten minutes after their reviews. The other one has just shown that their key is good. */
async function settled(options = {}) {
  const api = cluster();
  const [other, one] = [api.sidecar("other"), api.sidecar("one", options)];
  await Promise.all([other(), one()]);
  api.pass(600);
  await other();
  return { api, one };
}

test("a fleet costs one review for each token, and then one a minute", async () => {
  const api = cluster();
  const fleet = Array.from({ length: 200 }, (_, index) => api.sidecar(`pod-${index}`));
  await Promise.all([...fleet, ...fleet].map((ask) => ask()));
  expect(api.reviews).toBe(200);
  for (let minute = 0; minute < 40; minute++) {
    api.pass(61);
    for (const [index, ask] of fleet.entries()) expect(await ask()).toBe(`pod-${index}`);
  }
  expect(api.reviews).toBe(240);
});

test.each([
  { name: "nothing has changed", change: () => {}, answer: "one" },
  { name: "its pod is deleted", change: (api) => api.pods.remove("one") },
  { name: "its service account is deleted", change: (api) => api.serviceAccounts.remove("one") },
  {
    name: "its pod is being deleted",
    change: (api) => Object.assign(api.pods.get("", "one").metadata, { deletionTimestamp: "now" }),
  },
  { name: "another pod has its name", change: (api) => api.pods.objects.set("one", { metadata: { uid: "new" } }) },
  { name: "the watch of pods is silent", change: (api) => Object.assign(api.pods, { heardAt: Date.now() - 31_000 }) },
  { name: "the watch of accounts never began", change: (api) => Object.assign(api.serviceAccounts, { heardAt: 0 }) },
  { name: "it has expired", options: { seconds: 600 }, change: () => {} },
  { name: "no token of its key has passed for a minute", options: { kid: "retired" }, change: () => {} },
  { name: "it names no key", options: { kid: "" }, change: () => {} },
])("an old review is asked for again only if in doubt: $name", async ({ options, change, answer = 401 }) => {
  const { api, one } = await settled(options);
  api.refuses = ({ name }) => name === "one";
  change(api);
  expect(await one()).toBe(answer);
});

test("a deletion ends a fresh review at once, and its pod may give account for 30 s", async () => {
  const api = cluster();
  const one = api.sidecar("one");
  await one();
  api.refuses = () => true;
  api.pods.remove("one");
  expect([await one(), await one(true)]).toEqual([401, "one"]);
  api.pass(30);
  expect(await one(true)).toBe(401);
});

test("a token that was refused does not come back with its key", async () => {
  const { api, one } = await settled();
  api.pass(61);
  api.refuses = ({ name }) => name === "one";
  expect([await one(), await api.sidecar("third")(), await one()]).toEqual([401, "third", 401]);
});
