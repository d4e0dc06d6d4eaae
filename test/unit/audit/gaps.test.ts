import { expect, test } from "vitest";
import { describeGap, GapCounter } from "#core/audit/gaps.ts";

let batches = 0;
const batch =
  (id, numbered, { records = 0, gaps = 0, ...start } = {}) =>
  (counter) =>
    counter.receive({ id: String(batches++), records: Array(records), gaps }, { id, numbered, ...start });
const silence = (id) => (counter) => counter.giveUp(id, "silent");
const after = (id, numbered) => ({ previous: { id, numbered } });

test.each([
  {
    name: "a goodbye with every record is no gap, whatever follows",
    steps: [batch("a", 2, { records: 2, goodbye: true }), silence("a"), batch("b", 0, after("a", 2))],
    gaps: [],
  },
  { name: "a goodbye counts what is owed", steps: [batch("a", 3, { records: 1, goodbye: true })], gaps: ["2 stopped"] },
  {
    name: "a killed run that owed nothing by its exact count is no gap",
    steps: [batch("a", 1, { records: 1 }), batch("b", 0, after("a", 1)), silence("a")],
    gaps: [],
  },
  {
    name: "a successor with no count leaves at least one gap",
    steps: [batch("a", 1, { records: 1 }), batch("b", 0), silence("a"), batch("b", 1)],
    gaps: ["1+ restarted"],
  },
  { name: "a run that never got through owes all", steps: [batch("b", 0, after("a", 4))], gaps: ["4 restarted"] },
  {
    name: "a late batch of the run before neither ends its successor nor counts again",
    steps: [batch("b", 0, after("a", 4)), batch("a", 3, { records: 2 }), silence("a")],
    gaps: ["4 restarted"],
  },
  {
    name: "records that silence counted are not counted again as dropped",
    steps: [batch("a", 5), silence("a"), silence("a"), batch("a", 7, { gaps: 7, goodbye: true })],
    gaps: ["5+ silent", "2 dropped"],
  },
  {
    name: "a run that came back and delivered is counted afresh when it ends",
    steps: [batch("a", 5), silence("a"), batch("a", 5, { records: 5 }), batch("a", 7), silence("a")],
    gaps: ["5+ silent", "2+ silent"],
  },
  {
    name: "lost counts are not taken for lost records",
    forgotten: true,
    steps: [silence("a"), batch("a", 900, { records: 1 }), batch("a", 901, { records: 1, goodbye: true })],
    gaps: ["1+ silent"],
  },
  {
    name: "a restart after lost counts is at least one gap",
    forgotten: true,
    steps: [batch("b", 0, after("a", 900))],
    gaps: ["1+ restarted"],
  },
])("$name", ({ steps, gaps, forgotten }) => {
  const counter = new GapCounter([], forgotten);
  const found = steps.flatMap((step) => step(counter));
  expect(found.map(({ count, atLeast, cause }) => `${count}${atLeast ? "+" : ""} ${cause}`)).toEqual(gaps);
});

test("a gap reads well with a cause and without one", () => {
  expect(describeGap({ count: 1, cause: "silent", atLeast: true })).toBe(
    "at least 1 record lost: the sidecar fell silent",
  );
  expect(describeGap({ count: 2 })).toBe("2 records lost");
});
