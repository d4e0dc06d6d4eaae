import { parseEpoch } from "#core/contract/token.ts";
import { approvals, freezes } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { until } from "#trial/child.ts";
import { denying } from "../support/limits.ts";
import type { World } from "../support/world.ts";
import { LIMIT, needsTwo, PAIR_MARK } from "./checker.ts";
import type { SentinelGroup } from "./sentinel.ts";

/** What a fleet's owner adds to approvals: limits, two approvers and a freeze. */

const FREEZES = freezes("agents");

/** Any step of the run's own may meet a fault, or what one left behind, so each is tried until it succeeds. */
export const patiently = (step) => until(step, 120_000);

export const LIMITS = [
  denying({ name: "writes", when: 'tool.name == "write_file"', max: LIMIT.max, per: `${LIMIT.perMs / 1000}s` }),
  // Many approved calls are past this one, and must still run at most once.
  { name: "sends", when: 'effect.class == "send"', max: 10, per: "3s" },
];

export const TWO_PEOPLE = [{ when: `has(args.to) && args.to.contains("${PAIR_MARK}")`, approvers: 2 }];

/** Resolves once the request has this answer, or can no longer take it. Only where two must approve does it matter who gives it. */
export function decide(world: World, outcome, to: string, verdict: string, person = "bob") {
  const { namespace, name } = outcome.approval;
  return patiently(async () => {
    const { spec, status } = await world.approval(outcome);
    if (spec.decision || (status?.phase ?? "Pending") !== "Pending") return true;
    if (verdict !== "Approve" || !needsTwo(to)) {
      const decision = { verdict, argumentDigest: spec.request.argumentDigest };
      return world.kube.patch(approvals(namespace), name, { spec: { decision } });
    }
    if (spec.approvals?.some(({ decidedBy }) => decidedBy === person)) return true;
    return (await world.approveAs(person, outcome)).code === 0;
  });
}

/** Writes files through every pod, faster than the limit allows. Gives when each attempt began. */
export function pressLimit(write, clients, isWorking: () => boolean) {
  const begun = new Map<string, number>();
  const press = async (client) => {
    for (; isWorking(); await pause(250)) {
      const path = `note-${begun.size}.md`;
      begun.set(path, Date.now());
      await write(client, path);
    }
  };
  return { begun, done: Promise.all(clients.map(press)) };
}

/** Samples which Redis holds the counts. It is absent while there are two primaries, or one cannot be asked. */
export function watchStore(redis: SentinelGroup, isWorking: () => boolean) {
  const samples = [];
  async function primaryEpoch() {
    const infos = await Promise.all(redis.nodes.map(({ client }) => client.info()));
    const [only, other] = infos.filter((info) => info.includes("role:master"));
    return other ? undefined : parseEpoch(only);
  }
  void (async () => {
    for (; isWorking(); await pause(200))
      samples.push({ epoch: await primaryEpoch().catch(() => undefined), at: Date.now() });
  })();
  return samples;
}

/** A fault that has just passed may end a request before it is approved. The call is then asked for again. */
function leaveUnspent(world: World, to: string, call) {
  return patiently(async () => {
    const outcome = await call();
    if (outcome.status !== "pending") return false;
    await decide(world, outcome, to, "Approve");
    const phase = async () => (await world.approval(outcome)).status?.phase;
    return (await patiently(async () => [await phase()].find((one) => one !== "Pending"))) === "Approved";
  });
}

/** Freezes the workload with an approval unspent, kills a process meanwhile, lifts it, and tries that approval. */
export async function freezeAwhile(world: World, { workload, to, call, meanwhile }) {
  await leaveUnspent(world, to, call);

  const metadata = { name: `chaos-${Date.now()}` };
  const spec = { scope: "Workload", workload, reason: "chaos", frozenBy: "admin" };
  const read = () => world.kube.get(FREEZES, metadata.name);
  const create = () =>
    world.kube.create(FREEZES, { apiVersion: "cb4a.io/v1alpha1", kind: "Cb4aFreeze", metadata, spec });
  await patiently(() => read().catch(create));
  await patiently(async () => [(await read()).status].find(({ pods, confirmed }) => pods === confirmed));
  const confirmedAt = Date.now();
  await meanwhile();
  await pause(1500);

  const liftedAt = Date.now();
  await patiently(() => world.kube.patch(FREEZES, metadata.name, { spec: { lifted: { by: "admin" } } }));
  await patiently(async () => (await read()).status.phase === "Ended");
  await patiently(async () =>
    [await call()].find(({ status, reason }) => status !== "unavailable" && reason !== "frozen"),
  );
  return { confirmedAt, liftedAt, voided: to };
}
