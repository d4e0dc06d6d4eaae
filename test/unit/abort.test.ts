import { expect, test } from "vitest";
import { Abort } from "#runtime/abort.ts";

test.each(["before", "after"])("a real signal that is asked for %s the abort has its reason", (when) => {
  const [abort, reason] = [new Abort(), new Error("frozen")];
  const early = when === "before" ? abort.signal : undefined;
  abort.abort(reason);
  abort.abort(new Error("too late"));
  expect([(early ?? abort.signal).reason, abort.reason]).toEqual([reason, reason]);
});

test("each listener hears once, even if an earlier one removes itself", () => {
  const [abort, heard] = [new Abort(), []];
  const first = () => abort.removeEventListener("abort", first);
  const removed = () => heard.push("removed");
  for (const listener of [first, () => heard.push("second"), removed]) abort.addEventListener("abort", listener);
  abort.removeEventListener("abort", removed);
  abort.abort();
  abort.abort();
  expect(heard).toEqual(["second"]);
});
