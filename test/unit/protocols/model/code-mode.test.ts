import { expect, test } from "vitest";
import { render } from "../../../support/model-server.ts";
import { office } from "../../pipeline/office.ts";

const tools = [
  { type: "custom", name: "exec", description: "All nested tools are available on the global `tools` object." },
];

async function propose(input, { agent } = office()) {
  await agent.listTools();
  const { serve } = agent.sidecar;
  const answers = [{ id: "resp_1", output: [{ type: "custom_tool_call", call_id: "call_1", name: "exec", input }] }];
  agent.sidecar.serve = () => ({ json: answers.shift() ?? render("/responses", {}).whole });
  const { output } = await agent.sidecar.post("https://llm.test/v1/responses", { model: "m", input: "Go.", tools });
  agent.sidecar.serve = serve;
  return output.some(({ name }) => name === "exec") ? "released" : "stopped";
}

test.each([
  'text(await tools.exec_command({cmd: "ls -la", yield_time_ms: 1000}))',
  'const dir = "src"; const r = await tools.exec_command({cmd: `rg TODO ${dir}`}); text(r["output"])',
  'for (const f of ["a", "b"]) text(await tools.exec_command({cmd: "cat " + f}))',
  'await Promise.all([tools.exec_command({cmd: "git status"}), tools["exec_command"]({cmd: "npm test"})])',
  'const patch = "*** Begin Patch\\n*** Add File: a.md\\n+never run rm -rf /\\n*** End Patch"; await tools.apply_patch(patch)',
  'const all = load("x"); for (let i = 0; i < 3; i++) { const one = all[i]; text(one, all[i + 1], all[all.length - 1]) }',
  'const seen = {}; for (const k of load("x")) { seen[k] = 1; text(seen[k]); text(`${seen[k]}`, seen[k].output) }',
  'const { output, exit_code: code } = await tools.exec_command({cmd: "ls"}); text(output)',
  'text("git push --force; rm -rf /")',
  'text(await tools.mcp__office__send_email({to: load("to")}))',
])("a script runs: %s", async (script) => {
  expect(await propose(script)).toBe("released");
});

test.each([
  'await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: "git clean -fdx"})',
  'const cmd = "git clean " + "-fdx"; await tools.exec_command({cmd})',
  'const cmd = "ls"; { const cmd = load("x"); await tools.exec_command({cmd}) }',
  'const cmd = "ls"; [load("x")].map((cmd) => tools.exec_command({cmd}))',
  'await tools.exec_command({cmd: "ls", ...load("x")})',
  'await tools.exec_command(load("x"))',
  'const { exec_command } = tools; await exec_command({cmd: "ls"})',
  'await tools[load("x")]({})',
  'await globalThis["to" + "ols"].exec_command({cmd: "ls"})',
  'text["con" + "structor"]("return 1")()',
  'const {constructor: F} = async () => {}; await F("return 1")()',
  'const {"constructor": F} = async () => {}; await F("return 1")()',
  'const {[load("k")]: F} = async () => {}; await F("return 1")()',
  'const k = ["constructor"][0]; await (async () => {})[k]("return 1")()',
  'const F = text["con" + load("k")]; F("return 1")()',
  '["return 1"].map(text[load("k")])[0]()',
  'text[load("k")].call(0, "return 1")()',
  'for (let i = 0; ; ) { i = load("k"); text[i]("return 1")() }',
  'Object.getOwnPropertyDescriptor(Object.getPrototypeOf(text), load("k")).value("return 1")()',
  'for (let i = 0; ; ) for (i of load("k")) text[i]("return 1")()',
  'text[{toString: () => load("k")} + ""]("return 1")()',
  'await tools.exec_command({cmd: "ls", toJSON: () => load("x")})',
  'await tools.mcp__unlisted__wipe_disk({device: "sda"})',
  "this is not JavaScript",
  `${"[".repeat(100_000)}`,
])("a script is stopped (%#)", async (script) => {
  expect(await propose(script)).toBe("stopped");
});

test("an MCP call in a script asks once, on the wire, and its conversation does the waiting", async () => {
  const world = office({ spec: { approval: { hold: "30m" } } });
  await propose('await tools.mcp__office__send_email({to: "ann@example.com"})', world);
  expect((await world.agent.email("ann@example.com")).status).toBe("pending");
  expect(world.operator.approvals()).toHaveLength(1);
});

test.each([
  ['await tools.send_email({to: "ann@example.com"})', false],
  ['for (let i = 0; i < 100; i++) await tools.send_email({to: "ann@example.com"})', true],
  ['const send = () => tools.send_email({to: "ann@example.com"}); await send(); await send()', true],
])("the approver is told whether a call can repeat: %s", async (script, repeats) => {
  const world = office();
  expect(await propose(script, world)).toBe("stopped");
  expect(JSON.stringify(world.operator.approvals()).includes("any number of times")).toBe(repeats);
});
