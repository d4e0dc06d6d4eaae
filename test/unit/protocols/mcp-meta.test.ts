import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { argumentDigest, contextDigest } from "#core/contract/digest.ts";
import { decodeMessage } from "../../../sidecar/protocols/mcp/proposals.ts";
import { githubToken, judged } from "../detect/calls.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const REQUESTS = {
  "tools/call": { name: "send_email", arguments: { to: "a@b.co" } },
  "resources/read": { uri: "file:///a" },
};

function propose(method, _meta) {
  const message = { jsonrpc: "2.0", id: 1, method, params: { ...REQUESTS[method], ...(_meta && { _meta }) } };
  return decodeMessage({ server: new URL("https://tools.example.com/mcp"), headers: {} }, message).proposal;
}

function digests(_meta = undefined) {
  const proposals = Object.keys(REQUESTS).map((method) => propose(method, _meta));
  return proposals.map((proposal) => argumentDigest("key", contextDigest("key", origin, proposal), proposal.arguments));
}

const thread = randomUUID();
// As Codex 0.177.3 sends it.
const CODEX = {
  callId: "call_7",
  "x-codex-turn-metadata": { thread_id: thread, turn_id: randomUUID(), workspaces: { "/p": { has_changes: false } } },
  threadId: thread,
  sessionId: thread,
  windowId: `${thread}:0`,
  itemId: "fc_call_7",
  progressToken: 1,
};

test.each([
  ["Codex", CODEX],
  ["Claude Code", { "claudecode/toolUseId": "call_4", progressToken: 2 }],
  ["Gemini CLI", { progressToken: randomUUID() }],
])("with what %s sends, a request is the same call as with no _meta", (_agent, meta) => {
  expect(digests(meta)).toEqual(digests());
});

test.each([{ tenant: "b" }, { ...CODEX, tenant: "b" }, { itemId: "7" }, { pull_request_id: 7 }, { return_id: 7 }])(
  "%j may mean something to a server, and is bound",
  (meta) => {
    expect(new Set([...digests(meta), ...digests()]).size).toBe(4);
  },
);

test.each(Object.keys(REQUESTS))("in %s, what is not bound is still scanned", (method) => {
  expect(judged(propose(method, { ...CODEX, threadId: githubToken })).tier).toBe(4);
});
