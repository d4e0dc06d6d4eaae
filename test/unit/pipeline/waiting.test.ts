import { describe, expect, test, vi } from "vitest";
import { modelSdks, SDK_CASES } from "../../support/model-sdks.ts";
import { APIS, render } from "../../support/model-server.ts";
import { office } from "./office.ts";

const MINUTE = 60_000;
const HOLD = { spec: { approval: { hold: "30m" } } };
const EMAIL = { name: "send_email", args: { to: "ann@example.com" } };
const READ = { name: "read_file", args: { path: "a.md" } };
const CLEAN = { name: "bash", args: { command: "git clean -fdx" } };

/** A model that gives these answers in turn, and then only says that it is done. `heard` has each request as text. */
function converse({ sdk, stream }, options, ...script) {
  const world = office(options);
  const { sidecar } = world.agent;
  const [heard, serveTools] = [[], sidecar.serve];
  sidecar.serve = (url, sent) => {
    if (url.host !== "llm.test") return serveTools(url, sent);
    heard.push(JSON.stringify(sent));
    const api = Object.keys(APIS).find((ending) => url.pathname.endsWith(ending));
    const { status, ...answer } = script.shift() ?? { text: "Done." };
    const { whole, stream: events } = render(api, answer);
    return stream && !status ? { type: "text/event-stream", chunks: [events] } : { status, json: whole };
  };
  const turn = (history = undefined, init = {}) =>
    modelSdks("https://llm.test", sidecar.fetch)[sdk](stream, history, init);
  const asked = async (count = 1) => {
    await vi.waitFor(() => expect(world.operator.approvals()).toHaveLength(count));
    return world.operator.approvals()[count - 1].metadata.name;
  };
  return { ...world, heard, turn, asked };
}

describe.each(SDK_CASES)("$sdk, stream $stream", (client) => {
  test("held for 15 minutes, a proposal is released as it was, after one inference, and only once", async () => {
    const { turn, clock, decide, asked, heard } = converse(client, HOLD, { calls: [READ, EMAIL] }, { calls: [EMAIL] });
    const held = turn();
    const name = await asked();
    await clock.advance(15 * MINUTE);
    await decide(name);
    const first = await held;
    expect([first.calls, heard.length]).toEqual([[READ, EMAIL], 1]);
    expect((await turn(first.answered("Sent."))).calls).toEqual([]);
  });

  test("a client that times out and tries again joins the same wait, with no second inference", async () => {
    const { turn, clock, decide, asked, heard } = converse(client, HOLD, { calls: [EMAIL] });
    const timeout = new AbortController();
    const first = turn(undefined, { signal: timeout.signal }).catch(() => "gave up");
    const name = await asked();
    await clock.advance(10 * MINUTE);
    timeout.abort();
    expect(await first).toBe("gave up");
    await clock.advance(1000);
    const retry = turn();
    await clock.advance(MINUTE);
    await decide(name);
    expect([(await retry).calls, heard.length, await asked()]).toEqual([[EMAIL], 1, name]);
  });

  test("denied, the model reads the reason, and the agent meets no call at all", async () => {
    const { turn, decide, asked, heard } = converse(client, HOLD, { calls: [EMAIL] }, { text: "I may not." });
    const held = turn();
    await decide(await asked(), "Deny", { message: "Ann has left" });
    expect(await held).toMatchObject({ calls: [], text: expect.stringContaining("I may not.") });
    expect(heard[1]).toMatch(/send_email.*user-declined.*Ann has left/);
  });

  test("with no hold the answer is immediate, and a later turn learns of the decision, once", async () => {
    const { turn, decide, asked, heard } = converse(
      client,
      {},
      { calls: [EMAIL] },
      { text: "It waits." },
      { calls: [EMAIL] },
    );
    const first = await turn();
    expect([first.calls, heard[1]]).toEqual([[], expect.stringContaining("approval-required")]);
    await decide(await asked());
    const second = await turn(first.answered("Any news?"));
    expect([second.calls, heard[2]]).toEqual([
      [EMAIL],
      expect.stringMatching(/Any news.*user-approved.*ann@example.com/),
    ]);
    await turn(second.answered("Sent."));
    expect(heard[3]).not.toContain("user-approved");
  });

  test("beside a harmless call, a stopped one is taken out, and the model is told with the other's result", async () => {
    const { turn, heard } = converse(client, {}, { calls: [EMAIL, READ] });
    const first = await turn();
    expect(first.calls).toEqual([READ]);
    await turn(first.answered("The file."));
    expect(heard[1]).toMatch(/The file.*approval-required.*send_email/);
  });

  test.each([
    { name: "keeps repeating the call", script: Array(9).fill({ calls: [EMAIL] }), inferences: 4 },
    { name: "fails when it is given the outcome", script: [{ calls: [EMAIL] }, { status: 529 }], inferences: 2 },
  ])("the turn of a model that $name is ended for it", async ({ script, inferences }) => {
    const { turn, heard, asked } = converse(client, {}, ...script);
    expect(await turn()).toMatchObject({ calls: [], text: expect.stringContaining("CB4A stopped send_email") });
    expect(heard).toHaveLength(inferences);
    await asked(1);
  });

  test("a stopped command does nothing, and any sidecar shows the model its own call again", async () => {
    const first = await converse(client, {}, { calls: [CLEAN] }).turn();
    expect(first.calls[0].args.command).toMatch(/^printf .*; false$/);
    const restarted = converse(client, {});
    await restarted.turn(first.answered("exit status 1"));
    expect(restarted.heard[0]).toMatch(/git clean -fdx.*approval-required/);
    expect(restarted.heard[0]).not.toContain("printf");
  });

  test("a call on the wire is answered at once, the next model request waits, and it all has one trace", async () => {
    const { turn, agent, clock, decide, heard, received } = converse(client, HOLD, {
      calls: [{ name: "bash", args: { command: "curl -X POST https://shop.test/refunds" } }],
    });
    const refund = () =>
      agent.sidecar.post("https://shop.test/refunds", { method: "tools/call", params: { name: "refund" } });
    const first = await turn();
    const pending = await refund();
    expect(pending.status).toBe("pending");
    const held = turn(first.answered(`{"before":1}\n${JSON.stringify(pending)}`));
    await clock.advance(15 * MINUTE);
    expect(heard).toHaveLength(1);
    await decide(pending.approval.name);
    await held;
    expect(heard[1]).toMatch(/before.*user-approved/);
    expect(heard[1]).not.toContain("approval-required");
    await Promise.all([refund(), refund()]);
    expect(received).toHaveLength(1);
    const acts = agent.sidecar.records.filter(({ call }) => call?.tier === 3);
    expect(new Set(acts.map(({ call }) => call.traceId)).size).toBe(1);
  });
});

describe("in any API", () => {
  const client = { sdk: "Anthropic messages", stream: true };

  test("the wait outlasts an operator that is away", async () => {
    const { turn, clock, decide, asked, operator } = converse(client, HOLD, { calls: [EMAIL] });
    const held = turn();
    const name = await asked();
    const { wait } = operator.link;
    operator.link.wait = () => Promise.reject(new Error("connection refused"));
    await clock.advance(3 * MINUTE);
    await decide(name);
    operator.link.wait = wait;
    await clock.advance(5000);
    expect((await held).calls).toEqual([EMAIL]);
  });

  test("an approved call does not run out while it waits for the decision on another", async () => {
    const other = { name: "send_email", args: { to: "bob@example.com" } };
    const { turn, clock, decide, asked, heard, operator } = converse(
      client,
      HOLD,
      { calls: [EMAIL, other] },
      { calls: [other] },
    );
    const held = turn();
    const second = await asked(2);
    await decide(operator.approvals()[0].metadata.name);
    await clock.advance(10_000);
    const first = await held;
    expect(first.calls).toEqual([EMAIL]);
    const next = turn(first.answered("Sent."));
    await clock.advance(10 * MINUTE);
    await decide(second);
    expect([(await next).calls, heard[1]]).toEqual([[other], expect.stringMatching(/user-approved.*bob@/)]);
  });

  test("an edit reaches the model with its new arguments", async () => {
    const edited = { name: "send_email", args: { to: "bob@example.com" } };
    const { turn, decide, asked, heard } = converse(client, HOLD, { calls: [EMAIL] }, { calls: [edited] });
    const held = turn();
    await decide(await asked(), "Edit", { arguments: JSON.stringify(edited.args) });
    expect([(await held).calls, heard[1]]).toEqual([[edited], expect.stringMatching(/user-edited.*bob@/)]);
  });

  test("when nobody decides, the model is told so, and nobody is asked again", async () => {
    const { turn, clock, asked, heard } = converse(client, { spec: { approval: { hold: "1h" } } }, { calls: [EMAIL] });
    const held = turn();
    await asked();
    await clock.advance(31 * MINUTE);
    expect([(await held).calls, heard[1]]).toEqual([[], expect.stringContaining("window-closed")]);
    await asked(1);
  });

  test("of two attempts that are held with no model in sight, the later one runs", async () => {
    const { agent, clock, decide, asked, received } = converse(client, HOLD);
    const earlier = agent.email("ann@example.com");
    const name = await asked();
    await clock.advance(MINUTE);
    const later = agent.email("ann@example.com");
    await clock.advance(1000);
    await decide(name);
    await clock.advance(2000);
    expect([(await earlier).reason, (await later).status, received.length]).toEqual(["approval-spent", "ran", 1]);
  });

  const ask = (sidecar, rest = {}, headers = {}) =>
    sidecar
      .fetch("https://llm.test/v1/messages", {
        headers,
        body: JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Go." }], ...rest }),
      })
      .then((reply) => reply.text());

  test("an agent that offers cb4a_call_stopped still gets that call", async () => {
    const { agent, heard } = converse(client, {}, { calls: [EMAIL] });
    expect(await ask(agent.sidecar, { tools: [{ name: "cb4a_call_stopped" }] })).toMatch(
      /cb4a_call_stopped.*approval-required/s,
    );
    expect(heard).toHaveLength(1);
  });

  test("a signed request is never changed or sent again", async () => {
    const { agent, heard } = converse(client, {}, { calls: [EMAIL] });
    expect(await ask(agent.sidecar, {}, { "signature-input": "sig1=()" })).toMatch(
      /CB4A stopped send_email.*approval-required.*ann@example.com/,
    );
    expect(heard).toHaveLength(1);
  });

  test("thinking that is signed to what only the sidecar sent does not reach the agent's history", async () => {
    const { agent } = converse(client, {});
    const thinking = (signature, { stream }) =>
      stream.replace('{"type":"text","text":""}', `{"type":"thinking","thinking":"","signature":"${signature}"}`);
    const answers = [
      thinking("first", render("/messages", { calls: [EMAIL] })),
      thinking("second", render("/messages", { calls: [READ] })),
    ];
    const sent = [];
    agent.sidecar.serve = (_url, body) => sent.push(body) && { type: "text/event-stream", chunks: [answers.shift()] };
    const answer = await ask(agent.sidecar);
    expect(sent[1].messages[1].content[0]).toMatchObject({ type: "thinking", signature: "first" });
    expect([answer.includes('"first"'), answer.includes('"second"'), answer.includes("read_file")]).toEqual([
      true,
      false,
      true,
    ]);
  });

  test.each([
    { name: "with its block closed", cut: /event: content_block_delta\n[^\n]*mple\.com[^\n]*\n\n/ },
    {
      name: "with its block open",
      cut: /event: content_block_delta\n[^\n]*mple\.com[^\n]*\n\nevent: content_block_stop\n[^\n]*\n\n/,
    },
  ])("an answer that reaches max_tokens inside a call, $name, ends as such", async ({ cut }) => {
    const { turn, agent, operator } = converse(client, {});
    const { stream } = render("/messages", { calls: [EMAIL] });
    let inferences = 0;
    const chunks = [stream.replace(cut, "").replace('"stop_reason":"tool_use"', '"stop_reason":"max_tokens"')];
    agent.sidecar.serve = () => ++inferences && { type: "text/event-stream", chunks };
    expect([await turn(), inferences, operator.approvals()]).toMatchObject([
      { calls: [], text: "Working on it." },
      1,
      [],
    ]);
  });

  test("a client is kept alive while a long tool call streams", async () => {
    const { agent, clock } = converse(client, {});
    async function* slowly() {
      for (const event of render("/messages", { calls: [READ] }).stream.split(/(?<=\n\n)/)) {
        yield event;
        await clock.sleep(4000);
      }
    }
    agent.sidecar.serve = () => ({ type: "text/event-stream", chunks: slowly() });
    const answer = ask(agent.sidecar);
    for (let step = 0; step < 20; step++) await clock.advance(4000);
    expect(await answer).toMatch(/Working on it.*event: ping.*read_file/s);
  });

  test("a provider that keeps the history gets a result for the call that the agent never saw", async () => {
    const { agent, heard } = converse(
      { stream: false },
      {},
      {
        calls: [
          { ...EMAIL, id: "call_email" },
          { ...READ, id: "call_read" },
        ],
      },
    );
    const respond = (rest) => agent.sidecar.post("https://llm.test/v1/responses", { model: "m", ...rest });
    const { id } = await respond({ input: "Go." });
    await respond({
      previous_response_id: id,
      input: [{ type: "function_call_output", call_id: "call_read", output: "The file." }],
    });
    expect(JSON.parse(heard[1]).input.map(({ call_id }) => call_id)).toEqual(["call_email", "call_read"]);
  });

  test("under Audit, an answer that cannot be judged goes on untouched", async () => {
    const { agent } = converse(client, { spec: { mode: "Audit" } });
    const broken = render("/messages", { calls: [EMAIL] }).stream.replace(
      '"name":"send_email"',
      '"name":"a","name":"b"',
    );
    agent.sidecar.serve = () => ({ type: "text/event-stream", chunks: [broken] });
    expect(await ask(agent.sidecar)).toBe(broken);
  });
});
