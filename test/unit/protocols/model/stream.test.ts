import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseServerName } from "#sidecar/capture/client-hello.ts";
import { anthropic } from "#sidecar/protocols/model/anthropic.ts";
import { gemini } from "#sidecar/protocols/model/gemini.ts";
import { openAiChat } from "#sidecar/protocols/model/openai-chat.ts";
import { openAiResponses } from "#sidecar/protocols/model/openai-responses.ts";
import { gatedEvents } from "#sidecar/protocols/model/stream.ts";
import { sseEvents } from "#sidecar/protocols/sse.ts";
import { render } from "../../../support/model-server.ts";

const DIALECTS = [
  ["/chat/completions", openAiChat],
  ["/responses", openAiResponses],
  ["/messages", anthropic],
  ["Content", gemini],
];
const calls = [
  { name: "read_file", args: { path: "größe.md" } },
  { name: "wipe_disk", args: { device: "sda" } },
];

/** Runs a stream that is cut at these places through a gate that stops the tool named. */
async function gated(dialect, text, cuts = [], stopped = "") {
  const bytes = Buffer.from(text);
  const ends = [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
  const [judged, output] = [new Set(), []];
  async function settle(slots) {
    for (const slot of slots)
      judged.add(
        `${slot.name} ${typeof slot.arguments === "string" ? slot.arguments : JSON.stringify(slot.arguments)}`,
      );
    return (
      slots.filter(({ name }) => name === stopped).map((slot) => slot.write({ name: "stand_in", arguments: {} }))
        .length > 0
    );
  }
  const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
  try {
    for await (const piece of gatedEvents(sseEvents(chunks), dialect.assembler(), settle))
      output.push(Buffer.from(piece));
    return { judged: [...judged], text: Buffer.concat(output).toString() };
  } catch (error) {
    return { error: error.message, text: Buffer.concat(output).toString() };
  }
}

describe.each(DIALECTS)("a stream from %s", (api, dialect) => {
  const { stream } = render(api, { calls });

  test("however it is cut, the same calls are judged, allowed bytes are unchanged, and nothing of a stopped call is left", async () => {
    const property = fc.asyncProperty(
      fc.array(fc.nat(), { maxLength: 60 }),
      fc.constantFrom("\n", "\r\n", "\r"),
      async (cuts, newline) => {
        const text = stream.replaceAll("\n", newline);
        expect(await gated(dialect, text, cuts)).toEqual({
          text,
          judged: calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`),
        });
        expect((await gated(dialect, text, cuts, "wipe_disk")).text).not.toMatch(/wipe_disk|sda|device/);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("wherever it breaks off, no call that was not judged gets through", async () => {
    for (let end = stream.indexOf("\n\n"); end !== -1; end = stream.indexOf("\n\n", end + 1)) {
      expect((await gated(dialect, stream.slice(0, end + 2), [], "wipe_disk")).text).not.toContain("wipe_disk");
    }
  });
});

test.each([
  {
    name: "a fragment after the call is complete",
    api: 2,
    change: (text) => `${text}data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"x"}}\n\n`,
    error: "continued a tool call",
  },
  {
    name: "fragments that differ from the whole",
    api: 1,
    change: (text) => text.replace('"delta":"{', '"delta":" {'),
    error: "differ from the whole",
  },
  {
    name: "a duplicate key",
    api: 0,
    change: (text) => text.replace('"name":"wipe_disk"', '"name":"wipe_disk","name":"ls"'),
    error: "duplicate JSON key",
  },
])("$name ends the stream", async ({ api, change, error }) => {
  const [path, dialect] = DIALECTS[api];
  expect((await gated(dialect, change(render(path, { calls }).stream))).error).toContain(error);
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
