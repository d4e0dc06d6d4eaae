import { expect, test } from "vitest";
import { Outline } from "../../../sidecar/protocols/mcp/outline.ts";

const answer = (id) => ({
  result: { content: [{ text: 'a\\"}],"id":9,\\' }], isError: true, long: "é".repeat(20_000) },
  id,
});
const outlined = (id) => ({ result: { content: [], isError: true, long: "" }, id });

test.each([1, 2, 3, 7, 100_000])("in chunks of %i bytes, an outline keeps a message's id and how it ended", (size) => {
  for (const [sent, expected] of [
    [answer('ü"\\'), [outlined('ü"\\')]],
    [[1, 2].map(answer), [1, 2].map(outlined)],
  ]) {
    const [outline, bytes] = [new Outline(), Buffer.from(`\ufeff${JSON.stringify(sent, null, 1)}`)];
    for (let at = 0; at < bytes.length; at += size) outline.push(bytes.subarray(at, at + size));
    expect(outline.messages()).toEqual(expected);
  }
});
