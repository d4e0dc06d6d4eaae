import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROUTES } from "#core/contract/link.ts";
import { openLink } from "../support/link.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
beforeAll(async () => {
  world = await World.start();
}, 120_000);
afterAll(() => world.stop());

const madeUp = () => randomBytes(18).toString("hex");
const only = (app) => ({ matchLabels: { app } });

/** A new pod, and the snapshots that its sidecar would get. */
async function follow(app, { namespace = "agents", query = `?start=${madeUp()}` } = {}) {
  const { pod, open } = await openLink(world, app, namespace);
  const snapshots = [];
  createInterface({ input: await open("GET", ROUTES.snapshots + query) })
    .on("line", (line) => line.includes('"snapshot"') && snapshots.push(JSON.parse(line)))
    .on("error", () => {});
  await eventually(() => snapshots.length > 0);
  const credential = (name) => snapshots.at(-1).credentials?.find((one) => one.name === name);
  const when = (name, holds) =>
    eventually(() => [credential(name)?.value].find((value) => value && holds(value)), 10_000);
  return { pod, snapshots, credential, when };
}

test("each kind of value comes with its policy, follows its Secret, and reaches no other pod", async () => {
  const [token, next, id, key] = [madeUp(), madeUp(), madeUp(), madeUp()];
  const password = `pä ss ${madeUp()}`;
  const [selected, other, old] = await Promise.all([follow("kinds"), follow("other"), follow("kinds", { query: "" })]);
  await world.secret("kinds", { token: `${token}\n`, password, AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key });
  const hosts = ["localhost"];
  const credentials = [
    { name: "api", hosts, env: "API_KEY", token: { secretName: "kinds", key: "token" } },
    { name: "db", hosts, postgres: { secretName: "kinds", key: "password" } },
    { name: "cloud", hosts, aws: { secretName: "kinds" } },
  ];
  await world.policy("kinds", { podSelector: only("kinds"), mode: "Audit", credentials }, { sidecars: 0 });
  await selected.when("api", ({ kind }) => kind === "token");
  expect(selected.snapshots.at(-1).credentials).toEqual([
    { name: "api", hosts, policy: "agents/kinds", value: { kind: "token", token } },
    { name: "db", hosts, policy: "agents/kinds", value: { kind: "postgres", password } },
    { name: "cloud", hosts, policy: "agents/kinds", value: { kind: "aws", accessKeyId: id, secretAccessKey: key } },
  ]);

  await world.secret("kinds", { token: next });
  await selected.when("api", (value) => value.token === next);
  expect(old.snapshots.at(-1).policies).toHaveLength(1);
  expect([...other.snapshots, ...old.snapshots].filter((snapshot) => snapshot.credentials)).toEqual([]);
});
