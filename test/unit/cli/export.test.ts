import { expect, onTestFinished, test, vi } from "vitest";
import { exportRecords } from "#cli/commands/export.ts";
import { ApiError } from "#kube/client.ts";

/** For a role that may only list records. Each page is a list of texts, or a failure. */
function unsignedExport(...pages) {
  const printed = [];
  const spies = [
    vi.spyOn(process.stdout, "write").mockImplementation((text) => printed.push(text) > 0),
    vi.spyOn(console, "error").mockImplementation(() => {}),
  ];
  onTestFinished(() => void spies.map((spy) => spy.mockRestore()));
  const kube = {
    watch: () => Promise.reject(new ApiError(403, "forbidden")),
    async *pages() {
      for (const page of pages) {
        if (page instanceof Error) throw page;
        yield { items: page.map((text) => ({ entry: { text } })), metadata: {} };
      }
    },
  };
  return { printed, done: exportRecords({ kube }, {}) };
}

test("an unsigned export has the oldest record first, across pages", async () => {
  const { printed, done } = unsignedExport(["é", "d"], [], ["c", "😀"], ["a"]);
  await done;
  expect(printed.join("")).toBe(["a", "😀", "c", "d", "é"].map((text) => `{"text":"${text}"}\n`).join(""));
});

test("it prints nothing if a page fails, since it has no seal that would be missed", async () => {
  const { printed, done } = unsignedExport(["b"], new ApiError(503, "unavailable"));
  await expect(done).rejects.toThrow("the audit API is not available");
  expect(printed).toEqual([]);
});
