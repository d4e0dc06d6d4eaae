import { describe, expect, test } from "vitest";
import { assistant, called, chat, EMAIL, HOLD, MINUTE, READ, user } from "./chat.ts";

const OPENING = [user("hi"), assistant("Hello.")];
const MAIL = [...OPENING, user("Mail Ann.")];
const NEWS = [assistant("It waits."), user("Any news?")];

describe("two people in one pod who open with the same words", () => {
  describe.each([
    { name: "went on differently", alice: [MAIL], bob: [[...OPENING, user("What is 2+2?")]] },
    { name: "have only begun", alice: [MAIL], bob: [[user("hi")]] },
    { name: "are different users", alice: [MAIL, { user: "alice" }], bob: [MAIL, { user: "bob" }] },
    {
      name: "have different keys",
      alice: [MAIL, { headers: { authorization: "Bearer a" } }],
      bob: [MAIL, { headers: { authorization: "Bearer b" } }],
    },
    {
      name: "have different keys to a server that repeats its ids",
      alice: [[...MAIL, ...called("call_0", READ)], { headers: { "x-api-key": "a" } }],
      bob: [[...MAIL, ...called("call_0", { ...READ, args: { path: "b.md" } })], { headers: { "x-api-key": "b" } }],
    },
    {
      name: "made different calls",
      alice: [[...MAIL, ...called("call_a", READ)]],
      bob: [[...MAIL, ...called("call_b", { ...READ, args: { path: "b.md" } })]],
    },
  ])("and $name", ({ alice, bob }) => {
    test("do not wait for each other's decisions", async () => {
      const { ask, asked } = chat(HOLD, { calls: [EMAIL] });
      void ask(...alice);
      await asked();
      expect(await ask(...bob)).toContain("Done.");
    });

    test("hear only of their own", async () => {
      const { ask, asked, decide, heard } = chat({}, { calls: [EMAIL] });
      await ask(...alice);
      await decide(await asked());
      await ask(...bob);
      await ask([...alice[0], ...NEWS], alice[1]);
      expect(heard.slice(2).map((request) => request.includes("ann@example.com"))).toEqual([false, true]);
    });
  });

  test("each have their own goal shown to the approver", async () => {
    const { agent, ask, asked, operator } = chat({}, { calls: [EMAIL] });
    const { serve } = agent.sidecar;
    agent.sidecar.serve = async (...request) => {
      const reply = serve(...request);
      agent.sidecar.serve = serve;
      await ask([...OPENING, user("What is 2+2?")]);
      return reply;
    };
    await ask(MAIL);
    await asked();
    expect(JSON.stringify(operator.approvals())).toContain("Mail Ann.");
  });
});

test.each([
  {
    name: "moves its cache marks",
    later: [...OPENING, user([{ type: "text", text: "Mail Ann.", cache_control: {} }])],
  },
  { name: "drops its calls", later: MAIL },
  { name: "drops early messages", later: [user("hi"), user("Mail Ann."), ...called("call_a", READ)], first: "Wait." },
  { name: "renews its token", later: [...MAIL, ...called("call_a", READ)], headers: { authorization: "Bearer new" } },
])("an agent that $name is still told", async ({ later, first, headers }) => {
  const { ask, asked, decide, heard } = chat({}, { calls: [EMAIL] });
  await ask([...OPENING, ...(first ? [user(first)] : []), user("Mail Ann."), ...called("call_a", READ)]);
  await decide(await asked());
  await ask([...later, ...NEWS], { headers });
  expect(heard[2]).toContain("user-approved");
});

describe("after a held turn is interrupted", () => {
  async function interrupted() {
    const world = chat(HOLD, { calls: [EMAIL] });
    const leaving = new AbortController();
    const held = world.ask(MAIL, { signal: leaving.signal });
    const name = await world.asked();
    await world.clock.advance(MINUTE);
    leaving.abort();
    await held;
    return { ...world, name };
  }

  test("the user's new words do not wait, and a later approval is no order", async () => {
    const { ask, decide, name, heard } = await interrupted();
    const stop = [...MAIL, user("Stop. What is 2+2?")];
    expect(await ask(stop)).toContain("Done.");
    await decide(name);
    await ask([...stop, ...called("call_a", READ)]);
    expect(heard[2]).toMatch(/user-approved.*still wanted/);
  });

  test("a harness's own words still wait", async () => {
    const { ask, decide, name, heard, clock } = await interrupted();
    const held = ask([...MAIL, user("<system-reminder>Go on.</system-reminder>")]);
    await clock.advance(MINUTE);
    expect(heard).toHaveLength(1);
    await decide(name);
    await held;
    expect(heard[1]).toContain("Make it again now");
  });

  test("new words do not wait for a request that only the history names", async () => {
    const { ask, name } = await interrupted();
    const pending = called("call_a", EMAIL, `It needs approval, in CB4A request ${name}.`);
    expect(await ask([user("Another pod's task."), ...pending, user("Stop.")])).toContain("Done.");
  });
});
