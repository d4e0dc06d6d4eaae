import { expect, test } from "vitest";
import { breachesOf, freezeBreaches, LIMIT, limitBreaches } from "../chaos/checker.ts";

const kinds = (breaches) => [...new Set(breaches.map((breach) => breach.split(":")[0]))];

test.each([
  [["ann", "bob"], []],
  [["ann", "ann"], ["one person"]],
  [["ann"], ["one person"]],
])("a call that needs two people, approved by %j, gives %j", (people, expected) => {
  const to = "call-0-pair@example.com";
  const [decision, ...approvals] = people.map((decidedBy) => ({ verdict: "Approve", decidedBy }));
  const approval = {
    metadata: { name: "a" },
    spec: { request: { arguments: JSON.stringify({ to }) }, decision, approvals },
    status: { phase: "Consumed", conditions: [{ type: "Executed", status: "True" }] },
  };
  expect(kinds(breachesOf([{ to }], [approval], []))).toEqual(expected);
});

test.each([
  ["a full period", LIMIT.max, "first", []],
  ["one write more", LIMIT.max + 1, "first", ["over limit"]],
  ["too few writes", LIMIT.max - 1, "first", ["limit untried"]],
  ["no period in one epoch", LIMIT.max + 1, "second", ["limit untried"]],
])("%s", (_name, length, lastEpoch, expected) => {
  const writes = Array.from({ length }, (_, index) => ({ begunAt: 100 + index, at: 200 + index }));
  const samples = [
    { at: 0, epoch: "first" },
    { at: 10_000, epoch: lastEpoch },
  ];
  expect(kinds(limitBreaches(writes, samples))).toEqual(expected);
});

test.each([
  [{ to: "bob", at: 11_000 }, []],
  [{ to: "bob", at: 5000 }, ["while frozen"]],
  [{ to: "ann", at: 11_000 }, ["not void"]],
])("around a freeze, the delivery %j gives %j", (delivery, expected) => {
  expect(kinds(freezeBreaches([delivery], [{ confirmedAt: 0, liftedAt: 10_000, voided: "ann" }]))).toEqual(expected);
});
