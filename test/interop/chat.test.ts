import { createHmac, randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { approvals } from "#kube/resources.ts";
import { fakeMattermost, fakeSlack } from "../support/chat-services.ts";
import { githubToken } from "../support/secrets.ts";
import { privateTls, serve } from "../support/servers.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

const [token, appToken] = [randomUUID(), randomUUID()];
const HOSTILE = "@channel <!here> <https://example.net|click> ``` [link](https://example.net) **bold**";

let world: World;
let mattermost;
let slack;
let hook;

beforeAll(async () => {
  [mattermost, slack, hook] = await Promise.all([
    fakeMattermost(token),
    fakeSlack(token, appToken),
    serve((_request, response) => response.end()),
  ]);
  const selfSigned = await serve((_request, response) => response.end(), await privateTls());
  const people = [
    { id: "ann", user: "ann" },
    { id: "bob", groups: ["oncall"] },
    { id: "cy", user: "cy" },
    { id: "dee" },
  ];
  const receivers = (callbackUrl) =>
    [
      { name: "mattermost", type: "mattermost", url: mattermost.url, callbackUrl, people },
      { name: "slack", type: "slack", url: slack.url, people: [{ id: "UANN", user: "ann" }] },
      { name: "hook", type: "webhook", url: hook.url, people: [people[0]] },
      { name: "broken", type: "webhook", url: selfSigned.url, people: [people[0]] },
    ].map((receiver) => ({ ...receiver, secretName: "chat" }));
  const secrets = {
    ...Object.fromEntries(receivers("").map(({ name }) => [`receivers/${name}/token`, token])),
    "receivers/slack/app-token": appToken,
    "receivers/mattermost/command-token": appToken,
  };
  world = await World.start({
    secrets,
    values: ({ service }) => ({
      receivers: receivers(`http://127.0.0.1:${service.callbacks.port}`),
      // A burst can outlast the tests' short lease, and a new leader groups afresh.
      operator: { timing: { lease: "15s", watchSilence: "30s" } },
    }),
  });
  await world.sidecar("first");
  await world.bind("ann", "cb4a-approver");
  await world.bind("group:oncall", "cb4a-approver");
});
afterAll(() => world?.stop());

/** Each test has an agent of its own, so that none is taken for part of another's burst. */
async function agentRoutedTo(name, ...notify) {
  const agent = await world.agent(name);
  await world.policy(name, { podSelector: { matchLabels: { app: name } }, approval: { notify } });
  return agent;
}

const notified = (outcome) =>
  eventually(async () => conditionOf(await world.approval(outcome), "Notified")?.status === "True");
const postsAbout = (text, user = "ann") =>
  [...mattermost.posts.values()].filter(
    ({ message, channel_id }) => message.includes(text) && channel_id.endsWith(user),
  );
const press = (user, post, choice) =>
  mattermost.click(
    user,
    post,
    post.actions.find(({ name }) => name === choice),
  );
const hookEvents = (text) => hook.requests.filter(({ body }) => body.includes(text));

describe("Mattermost", () => {
  let agent;
  beforeAll(async () => {
    agent = await agentRoutedTo("matter", { receiver: "mattermost" });
  });

  test("a direct message keeps the agent's text as text, a click runs the call once, and the buttons go", async () => {
    mattermost.throttled = 1;
    const pending = await agent.email("mm@example.com", HOSTILE + "x".repeat(5000));
    await notified(pending);
    const [post] = postsAbout("mm@");
    const [before, inside, after] = post.message.split("\n````");
    expect(inside).toMatch(/Will: send email to mm@example\.com.*Agent: agents\/Deployment\/matter.*@channel/s);
    expect(before + after).toMatch(/^\*\*Approval needed: T3 Gate\*\*\nExpires at .*\nShortened here/);
    expect(post.message.length).toBeLessThan(2000);

    expect((await press("ann", post, "Approve")).ephemeral_text).toContain("Approved.");
    expect((await world.reaches(pending, "Approved")).spec.decision).toMatchObject({
      decidedBy: "ann",
      via: "mattermost/mattermost",
    });
    await agent.email("mm@example.com", HOSTILE + "x".repeat(5000));
    await eventually(() => postsAbout("mm@", "bob")[0].message.includes("The call ran."));
    expect(postsAbout("mm@")[0].actions).toEqual([]);
    expect((await press("ann", post, "Approve")).ephemeral_text).toContain("ann has already decided");
    expect(world.received("mm@")).toHaveLength(1);
  });

  test("a forged or misplaced callback, an unmapped user, and one without the right decide nothing", async () => {
    const pending = await agent.email("forged@example.com");
    await notified(pending);
    const [post] = postsAbout("forged@");
    const [, deny] = post.actions;
    const altered = {
      integration: { ...deny.integration, context: { ...deny.integration.context, choice: "Approve" } },
    };
    expect((await mattermost.click("ann", post, altered)).status).toBe(403);
    expect((await press("eve", post, "Approve")).status).toBe(403);
    expect((await press("dee", postsAbout("forged@", "dee")[0], "Approve")).ephemeral_text).toContain("not mapped");
    expect((await press("cy", postsAbout("forged@", "cy")[0], "Approve")).ephemeral_text).toContain(
      'lacks the verb "approve"',
    );
    const other = await agent.email("other@example.com");
    await notified(other);
    expect((await mattermost.click("ann", postsAbout("other@")[0], post.actions[0])).ephemeral_text).toContain(
      "no longer exists",
    );
    for (const outcome of [pending, other]) expect((await world.approval(outcome)).spec.decision).toBeUndefined();
  });

  test("of two people who answer at once, one wins and the other is told", async () => {
    const answers = await Promise.all([
      press("ann", postsAbout("forged@")[0], "Approve"),
      press("bob", postsAbout("forged@", "bob")[0], "Deny"),
    ]);
    expect(answers.filter(({ ephemeral_text }) => ephemeral_text.includes("has already decided"))).toHaveLength(1);
    expect(answers.filter(({ ephemeral_text }) => /Approved\.|Denied\./.test(ephemeral_text))).toHaveLength(1);
  });

  test("where the agent is not waiting, a button makes the approval last longer", async () => {
    const pending = await agent.email("later@example.com");
    await notified(pending);
    const [post] = postsAbout("later@");
    expect(post.message).toContain("The agent is not waiting.");
    const { integration } = post.actions.at(-1);
    const stretched = { integration: { ...integration, context: { ...integration.context, validFor: "1d" } } };
    expect((await mattermost.click("ann", post, stretched)).status).toBe(403);
    await press("ann", post, "Approve, valid for 8h");
    expect((await world.reaches(pending, "Approved")).spec.decision.validFor).toBe("8h");
    await eventually(() => postsAbout("later@")[0].message.includes("has not come back"));
  });

  test("T4 is an alert with no button that approves", async () => {
    await notified(await agent.email("alert@example.com", githubToken()));
    const [post] = postsAbout("alert@");
    expect(post.message).toContain("Alert: T4 Block");
    expect(post.actions.map(({ name }) => name)).toEqual(["Deny"]);
  });

  test("a wrong token shows at once, and delivery resumes after a restart with nothing sent twice", async () => {
    const patient = await agentRoutedTo("patient", { receiver: "mattermost" });
    await notified(await patient.email("before@example.com"));
    mattermost.tokens = [];
    const pending = await patient.email("during@example.com");
    await eventually(async () =>
      conditionOf(await world.approval(pending), "Notified")?.message.includes("answered 401"),
    );
    await world.stopOperator();
    mattermost.tokens = [token];
    await world.startOperator();
    await notified(pending);
    expect([postsAbout("before@"), postsAbout("during@")].map(({ length }) => length)).toEqual([1, 1]);
  });
});

test("Slack: over Socket Mode, within its limits, in plain text", async () => {
  const agent = await agentRoutedTo("slacker", { receiver: "slack" });
  const [pending, second] = [
    await agent.email("slack@example.com", HOSTILE + "<".repeat(9000)),
    await agent.email("second@example.com"),
  ];
  await Promise.all([notified(pending), notified(second)]);
  const message = () => [...slack.messages.values()].find(({ blocks }) => JSON.stringify(blocks).includes("slack@"));
  expect(JSON.stringify(message())).not.toMatch(/mrkdwn|<!here|<https/);
  expect(slack.throttled).toBe(0);

  slack.click("UEVE", message(), "Approve");
  await eventually(() => JSON.stringify(slack.ephemeral).includes("not mapped"));
  const envelope = slack.click("UANN", message(), "Deny");
  await world.reaches(pending, "Denied");
  expect(slack.acknowledged).toContain(envelope);
  await eventually(
    () => message().text.startsWith("Denied") && !message().blocks.some(({ type }) => type === "actions"),
  );

  const other = [...slack.messages.values()].find(({ blocks }) => JSON.stringify(blocks).includes("second@"));
  slack.click("UANN", other, other.blocks.at(-1).elements.at(-1).value);
  expect((await world.reaches(second, "Approved")).spec.decision.validFor).toBe("8h");
});

describe("the signed webhook", () => {
  const sign = (text) => createHmac("sha256", token).update(text).digest("hex");
  function answer(body, timestamp = Math.floor(Date.now() / 1000), direction = "answer") {
    const headers = { "x-cb4a-timestamp": timestamp, "x-cb4a-signature": sign(`${direction}.${timestamp}.${body}`) };
    return fetch(`http://127.0.0.1:${world.service.callbacks.port}/chat/hook`, { method: "POST", body, headers });
  }

  test("is escalated to when nobody answers, and takes only a fresh, signed answer", async () => {
    const agent = await agentRoutedTo("escalating", { receiver: "mattermost" }, { receiver: "hook", after: "2s" });
    await agent.email("hook@example.com");
    await eventually(() => postsAbout("hook@")[0]);
    expect(hookEvents("hook@")).toEqual([]);
    const { body, headers } = await eventually(() => hookEvents("hook@")[0]);
    expect(headers["x-cb4a-signature"]).toBe(sign(`event.${headers["x-cb4a-timestamp"]}.${body}`));

    const reply = JSON.stringify({ ref: JSON.parse(body).ref, person: "ann", choice: "Deny", message: "not today" });
    expect((await answer(reply, Math.floor(Date.now() / 1000) - 600)).status).toBe(403);
    expect((await answer(reply, undefined, "event")).status).toBe(403);
    expect(await (await answer(reply)).json()).toMatchObject({ decided: true });
    expect((await agent.email("hook@example.com")).message).toContain("not today");
  });

  test("a burst is grouped, and past the cap there is one alert", async () => {
    const agent = await agentRoutedTo("runaway", { receiver: "hook" });
    const outcomes = await Promise.all(
      Array.from({ length: 100 }, (_, index) => agent.email(`burst-${index}@example.com`)),
    );
    expect(outcomes.map(({ reason }) => reason).sort()).toEqual([
      ...Array(20).fill("approval-required"),
      ...Array(80).fill("too-many-pending"),
    ]);
    await eventually(() => hookEvents("17 more requests").length > 0 && hookEvents("RequestsCapped").length > 0);
    expect(hookEvents("Deployment/runaway").filter(({ body }) => JSON.parse(body).event === "message")).toHaveLength(
      3 + 1 + 1,
    );
    expect(await world.events("RequestsCapped")).toHaveLength(1);

    const cards = () =>
      hookEvents("burst-")
        .map(({ body }) => JSON.parse(body))
        .filter(({ event }) => event === "message");
    await answer(JSON.stringify({ ref: cards()[0].ref, person: "ann", choice: "Deny" }));
    await eventually(() => cards().length === 4);

    for (const { approval } of outcomes)
      if (approval) await world.kube.patch(approvals("agents"), approval.name, { spec: { revoked: true } });
    await eventually(() => hookEvents("No more requests").length > 0);
  });
});

test("a responder freezes and unfreezes by typing, and nobody else does", async () => {
  const agent = await world.agent("wild");
  const search = () => agent.call("search_tickets", { query: "printer" });
  const callback = (name, init) =>
    fetch(`http://127.0.0.1:${world.service.callbacks.port}/chat/${name}`, { method: "POST", ...init });
  const slash = (user_name, text, given = appToken) =>
    callback("mattermost", { body: new URLSearchParams({ token: given, user_name, text }) });
  const said = async (...args: [string, string]) => (await (await slash(...args)).json()).text;
  const freeze = "freeze deployment/wild -n agents it mails customers";
  await world.bind("ann", "cb4a-responder");

  expect((await slash("ann", freeze, "guess")).status).toBe(403);
  expect(await said("dee", freeze)).toContain("not mapped");
  expect(await said("bob", freeze)).toContain('lacks the verb "freeze"');
  expect(await said("ann", "freeze --all -A everything")).toContain('lacks the verb "freeze"');
  expect(await said("ann", freeze)).toMatch(/ann froze Deployment\/wild.*it mails customers.*1 of 1 pod confirmed/s);
  expect((await search()).reason).toBe("frozen");

  await eventually(() => slack.connected());
  slack.command("UANN", "unfreeze deployment/wild -n agents mended");
  await eventually(() => /Done.*ann unfroze/.test(JSON.stringify([...slack.messages.values()])));
  await eventually(async () => (await search()).status === "ran");

  const [body, now] = [JSON.stringify({ person: "ann", command: freeze }), Math.floor(Date.now() / 1000)];
  const signature = createHmac("sha256", token).update(`answer.${now}.${body}`).digest("hex");
  const headers = { "x-cb4a-timestamp": now, "x-cb4a-signature": signature };
  expect(await (await callback("hook", { body, headers })).json()).toMatchObject({ decided: true });
  expect((await search()).reason).toBe("frozen");
  expect(await said("ann", "unfreeze deployment/wild -n agents")).toContain("ann unfroze");
});

test("chat is down: a certificate that is not trusted is a condition, an Event, a metric and a finding, and kubectl still decides", async () => {
  const agent = await agentRoutedTo("unlucky", { receiver: "broken" });
  const pending = await agent.email("unlucky@example.com");
  await eventually(async () =>
    /^broken: localhost:\d+ cannot be reached: .*certificate/.test(
      conditionOf(await world.approval(pending), "Notified")?.message,
    ),
  );
  await eventually(async () =>
    (await world.events("NotificationFailed")).some(({ message }) => message.startsWith("broken")),
  );
  expect(await world.metrics()).toContain('cb4a_operator_chat_deliveries_total{receiver="broken",result="failed"}');
  expect((await world.cb4a(["doctor"])).stdout).toMatch(/FAIL {2}Receiver broken: .*certificate.*\n +Fix: .*caBundle/);
  await world.decide(pending);
  expect((await agent.email("unlucky@example.com")).status).toBe("ran");
});
