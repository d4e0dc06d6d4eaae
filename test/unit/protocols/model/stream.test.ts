import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseServerName } from "#sidecar/capture/client-hello.ts";
import { sseEvents } from "#sidecar/protocols/sse.ts";
import { render } from "../../../support/model-server.ts";
import { office } from "../../pipeline/office.ts";

const DIALECTS = [
  ["/chat/completions", "/v1/chat/completions"],
  ["/responses", "/v1/responses"],
  ["/messages", "/v1/messages"],
  ["Content", "/v1/models/m:streamGenerateContent?alt=sse"],
];
const calls = [
  { name: "read_file", args: { path: "größe.md" } },
  { name: "wipe_disk", args: { device: "sda" } },
];

/** Has a model answer with a stream that is cut at these places, under a policy that denies or allows `wipe_disk`. */
async function gated(path, text, cuts = [], stopped = "") {
  const bytes = Buffer.from(text);
  const ends = [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
  const rule = { name: "wipe", when: 'tool.name == "wipe_disk"' };
  const { sidecar } = office({
    spec: stopped ? { deny: [rule] } : { rules: [{ ...rule, type: "HARD", tier: 1 }] },
  }).agent;
  const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
  sidecar.serve = () => ({ type: "text/event-stream", chunks });
  const body = JSON.stringify({ model: "m", messages: [], input: [], contents: [], stream: true });
  const output = [];
  try {
    for await (const piece of (await sidecar.fetch(`https://model.test${path}`, { body })).body) output.push(piece);
  } catch {
    return { cut: true, text: Buffer.concat(output).toString() };
  }
  await setImmediate();
  const proposals = sidecar.records.filter(({ call }) => call?.tool.protocol === "model");
  return {
    judged: proposals.map(({ call }) => `${call.tool.name} ${call.arguments}`),
    text: Buffer.concat(output).toString(),
  };
}

describe.each(DIALECTS)("a stream from %s", (api, path) => {
  const { stream } = render(api, { calls });

  test("however it is cut, the same calls are judged, allowed bytes are unchanged, and nothing of a stopped call is left", async () => {
    const property = fc.asyncProperty(
      fc.array(fc.nat(), { maxLength: 60 }),
      fc.constantFrom("\n", "\r\n", "\r"),
      async (cuts, newline) => {
        const text = stream.replaceAll("\n", newline);
        expect(await gated(path, text, cuts)).toEqual({
          text,
          judged: calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`),
        });
        expect((await gated(path, text, cuts, "wipe_disk")).text).not.toMatch(/wipe_disk|sda|device/);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("wherever it breaks off, no call that was not judged gets through", async () => {
    for (let end = stream.indexOf("\n\n"); end !== -1; end = stream.indexOf("\n\n", end + 1)) {
      expect((await gated(path, stream.slice(0, end + 2), [], "wipe_disk")).text).not.toContain("wipe_disk");
    }
  });
});

test.each([
  {
    name: "a fragment after the call is complete",
    api: 2,
    change: (text) => `${text}data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"x"}}\n\n`,
  },
  {
    name: "fragments that differ from the whole",
    api: 1,
    change: (text) => text.replace('"delta":"{', '"delta":" {'),
  },
  {
    name: "a duplicate key",
    api: 0,
    change: (text) => text.replace('"name":"wipe_disk"', '"name":"wipe_disk","name":"ls"'),
  },
])("$name ends the stream", async ({ api, change }) => {
  const [name, path] = DIALECTS[api];
  expect((await gated(path, change(render(name, { calls }).stream))).cut).toBe(true);
});

test("any bytes are read as events that add up to them, and as a TLS greeting with no crash", async () => {
  const bytes = fc
    .uint8Array({ maxLength: 300, size: "max" })
    .map((values) => Buffer.from(values.map((value) => (value % 5 ? value : 10))));
  const property = fc.asyncProperty(fc.array(bytes, { maxLength: 5 }), async (chunks) => {
    const events = [];
    for await (const { raw } of sseEvents(chunks)) events.push(raw);
    expect(Buffer.concat(events)).toEqual(Buffer.concat(chunks));
    expect(["string", "undefined"]).toContain(typeof parseServerName(Buffer.concat(chunks)));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
