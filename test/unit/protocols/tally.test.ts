import { expect, test } from "vitest";
import { deferred } from "#runtime/deferred.ts";
import { Tally } from "#sidecar/pipeline/tally.ts";

function tallied() {
  const book = { owed: 0, records: 0, counts: [] };
  const recorder = {
    begin: () => book.owed++,
    count() {},
    end() {
      book.owed--;
      book.records++;
    },
    endWithCount(_, text) {
      book.owed--;
      book.counts.push(text);
    },
  };
  const minute = deferred();
  const sleeps = [minute.promise];
  const tally = new Tally({ id: "socket" }, recorder, { sleep: () => sleeps.pop() ?? deferred().promise });
  function pass(decision = {}, result = "succeeded") {
    tally.begin();
    tally.end({ call: {}, decision: { tier: 2, effects: [], findings: [], ...decision } }, { result });
  }
  return { book, tally, pass, minute };
}

test("repeats that are not yet counted are owed, so that a crash shows as a gap", () => {
  const { book, tally, pass } = tallied();
  for (let sent = 0; sent < 5; sent++) pass();
  expect(book).toEqual({ owed: 1, records: 1, counts: [] });
  tally.report();
  expect(book).toMatchObject({ owed: 0, counts: [expect.stringMatching(/judged: 5;.*own: 1;.*repeats: 4$/)] });
});

test.each([
  { name: "is above T2", decision: { tier: 3 } },
  { name: "an audited policy would gate", decision: { shadow: { tier: 3, findings: [] } } },
  { name: "may not have arrived", result: "unknown" },
])("a message that $name has a record each time", ({ decision, result }) => {
  const { book, pass } = tallied();
  for (let sent = 0; sent < 3; sent++) pass(decision, result);
  expect(book.records).toBe(3);
});

test("a message that waits past the minute's count is still owed", async () => {
  const { book, tally, pass, minute } = tallied();
  pass();
  tally.begin();
  minute.resolve();
  await expect.poll(() => book.counts).toHaveLength(1);
  expect(book.owed).toBe(1);
});
