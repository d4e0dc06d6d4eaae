import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, type Json } from "#core/contract/json.ts";
import { jsonBytes } from "#operator/database/json-bytes.ts";
import { Slices } from "#operator/database/slices.ts";
import { entryTerms, fieldTerm, textTerms } from "#operator/database/terms.ts";
import { Turns } from "#runtime/turns.ts";

function sameAsText(value: object) {
  const { plain, canonical } = jsonBytes(value);
  expect(plain.equals(Buffer.from(JSON.stringify(value)))).toBe(true);
  expect(canonical.equals(Buffer.from(canonicalJson(value as Json)))).toBe(true);
}

test.each(["grapheme-ascii", "binary-ascii", "binary"] as const)(
  "the bytes of %s text are its JSON and its canonical JSON",
  (unit) => {
    fc.assert(fc.property(fc.jsonValue({ stringUnit: unit }), (value) => sameAsText({ value })));
  },
);

test("so are those of lone surrogates, absent members, and more than the usual room", () => {
  sameAsText({ b: "\ud800", a: undefined, "": '"\\', 10: 1e21, 9: -0 });
  for (const unit of ["a", '"', "\0", "€"]) sameAsText({ z: unit.repeat(70_000), y: [unit.repeat(30_000)] });
});

test("so are those of an object with very many keys in the worst order, which must not take quadratic time", () => {
  sameAsText(Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`k${300_000 - index}`, 1])));
});

test("terms keep the values that stored records have", () => {
  expect(fieldTerm("host", "Example.com")).toBe(7092037311071587);
  expect(textTerms("Ann@example 7")).toEqual([2227777337298998, 4679565791135975, 2233211492755654, 3732928319628792]);
});

test.each([5, 500, 600])("a note of %d words has each of its terms once, in order", (count) => {
  const text = Array.from({ length: count }, (_, index) => `w${index % (count - 2)}`).join(" ");
  const record = { kind: "note", id: "", at: "", traceId: "", topic: "result", text } as const;
  const terms = entryTerms({ version: 1, namespace: "team", record });
  expect(terms).toEqual([...new Set([...terms, ...textTerms(text)])].sort((a, b) => a - b));
});

test("plain text has the same terms with and without an accent elsewhere in it", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary-ascii" }), (text) => {
      expect(textTerms(`${text} é`)).toEqual(textTerms(`${text} e`));
    }),
  );
});

test("a turn that has ended keeps nothing alive while others wait, and one that fails stops no other", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const turns = new Turns();
  const holding = (records: object) => {
    void turns.take(async () => records);
    return new WeakRef(records);
  };
  const first = holding({});
  const failed = turns.take(() => Promise.reject(new Error("refused"))).catch(({ message }) => message);
  const seen = turns.take(async () => {
    await setImmediate();
    collect();
    return [first.deref(), turns.waiting];
  });
  expect(await Promise.all([failed, seen, turns.take(async () => "last")])).toEqual([
    "refused",
    [undefined, 1],
    "last",
  ]);
});

test("sliced work keeps its order, and lets other work run meanwhile", async () => {
  const [slices, done] = [new Slices(), []];
  const slowly = (item) => {
    for (const end = performance.now() + 2; performance.now() < end; );
    done.push(item);
  };
  const other = setImmediate().then(() => done.push("other"));
  await Promise.all([slices.map([1, 2], slowly), slices.map([3], slowly), other]);
  expect(done).toEqual([1, "other", 2, 3]);
});
