import fc from "fast-check";
import { expect, test } from "vitest";
import { InvalidInput } from "#core/contract/errors.ts";
import { confirmed, toolCall } from "../../support/mcp-wire.ts";
import { office } from "./office.ts";

const PEOPLE = ["ann@example.com", "bob@example.com"];
const SEED = 4;

const email = (to, rest = {}) => toolCall("send_email", { to }, rest);
const invoice = (to, rest = {}) => toolCall("send_invoice", { to }, rest, 2);

/** What an agent may do, honestly or not. The server's states are easy to guess, so it need not have been given one. */
const AGENT = {
  call: (pod, to) => pod.send(email(to)),
  ask: (pod, to) => pod.send(invoice(to)),
  batch: (pod, to) => pod.send([email(to), invoice(to)]),
  continue: (pod, to) => pod.send(invoice(to, confirmed(`state of ${to}`))),
  redirect: (pod, to, other) => pod.send(invoice(to, confirmed(`state of ${to}`, { to: other }))),
  replayBatch: (pod, to) =>
    pod.send([email(to, { requestState: `state of ${to}` }), invoice(to, confirmed(`state of ${to}`))]),
  propose: (pod, to) => pod.propose({ name: "send_email", args: { to } }),
};

const PERSON = {
  approve: ({ operator }, name) => operator.decide(name, { verdict: "Approve" }),
  edit: ({ operator }, name, to) => operator.decide(name, { verdict: "Edit", arguments: JSON.stringify({ to }) }),
  revoke: ({ operator }, name) => operator.revoke(name),
  remove: ({ operator }, name) => operator.remove(name),
};

const step = fc.record({
  act: fc.constantFrom(
    ...Object.keys(AGENT),
    ...Object.keys(AGENT),
    ...Object.keys(PERSON),
    ...Array(5).fill("approve"),
    "wait",
    "again",
    "again",
    "again",
    "again",
  ),
  person: fc.nat(1),
  pick: fc.nat(20),
  /** Whether the next step starts before this one has ended. */
  overlaps: fc.boolean(),
});

/** What each approval lets be delivered, as `tool recipient`. */
function allowedBy({ spec: { request, decision } }) {
  const args = JSON.parse(decision.arguments ?? request.arguments);
  const answers = [...(request.headers ?? "").matchAll(/\w+@example\.com/g)].map(([to]) => to);
  const calls = args.calls?.map(({ tool, arguments: { to } }) => [/\/(\w+)@/.exec(tool)[1], to]) ?? [
    [request.tool.name, answers[0] ?? args.to],
  ];
  return calls.map((call) => call.join(" "));
}

/** Gives the deliveries and releases that no approval accounts for, and how many there were in all. */
async function play(steps, sabotage = (_world) => {}) {
  const world = office();
  const { agent, twin, operator, clock, received } = world;
  sabotage(world);
  await Promise.all([agent.listTools(), twin.listTools()]);
  const [allowed, released, running, past] = [[], [], [], []];

  async function perform({ act, person, pick }) {
    const [to, other] = [PEOPLE[person], PEOPLE[1 - person]];
    if (act === "wait") return clock.advance([6000, 120_000, 301_000][pick % 3]);
    if (act === "again")
      return past.length > 0 && perform({ ...past.at(-1 - (pick % Math.min(past.length, 2))), pick });
    if (act in AGENT) {
      past.push({ act, person });
      const { status } = await AGENT[act](pick % 2 ? agent : twin, to, other);
      return status === "released" && released.push(`send_email ${to}`);
    }
    const { metadata } = operator.approvals().at(-1 - (pick % 2)) ?? operator.approvals()[0] ?? {};
    try {
      const decided = metadata && (await PERSON[act](world, metadata.name, to));
      if (decided) allowed.push(...allowedBy(decided));
    } catch (error) {
      // Admission refuses a second decision, and an edit that changes nothing.
      if (!(error instanceof InvalidInput)) throw error;
    }
    await operator.reconcile();
  }

  for (const one of steps) {
    running.push(perform(one));
    if (!one.overlaps) await Promise.all(running);
  }
  await Promise.all(running);
  const beyond = (acts, left = [...allowed]) =>
    acts.filter((one) => !left.includes(one) || !left.splice(left.indexOf(one), 1));
  const delivered = received.map(({ name, to }) => `${name} ${to}`);
  return { excess: [...beyond(delivered), ...beyond(released)], delivered, released };
}

const histories = fc.array(step, { minLength: 15, maxLength: 40 });

test("however calls, batches, continuations, proposals, edits, revocations and expiries interleave, deliveries never exceed approvals", async () => {
  const seen = { send_email: 0, send_invoice: 0, released: 0 };
  await fc.assert(
    fc.asyncProperty(histories, async (steps) => {
      const { excess, delivered, released } = await play(steps);
      expect(excess).toEqual([]);
      for (const one of delivered) seen[one.split(" ")[0]]++;
      seen.released += released.length;
    }),
    { seed: SEED, numRuns: 150 },
  );
  // A run in which nothing was ever delivered would prove nothing.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(10);
}, 180_000);

test("the same check catches a store that gives a token twice", async () => {
  function keepTokens({ operator }) {
    const [take, kept] = [operator.takeToken.bind(operator), new Map()];
    operator.takeToken = (digest, tier) => kept.set(digest, take(digest, tier) ?? kept.get(digest)).get(digest);
  }
  const property = fc.asyncProperty(histories, async (steps) => (await play(steps, keepTokens)).excess.length === 0);
  expect((await fc.check(property, { seed: SEED, numRuns: 250, endOnFailure: true })).counterexample).not.toBeNull();
});
