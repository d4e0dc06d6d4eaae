import { pino } from "pino";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { GapTracker } from "#operator/audit/gap-tracker.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

/** A leader that looks once a second, while these sidecars have just fallen silent. */
function silent({ running, gone = 0 }) {
  const heardAtMs = Date.now();
  const names = Array.from({ length: running + gone }, (_, index) => `pod-${index}`);
  const pods = new Map(names.slice(0, running).map((name) => [name, { metadata: { name, uid: name } }]));
  const unheard = new Set(names);
  const gaps = [];
  const runs = {
    stopListening: async () => {},
    completeSinceMs: async () => 0,
    async silentRuns(minSilentMs) {
      const silentMs = Date.now() - heardAtMs;
      const ref = (pod) => ({ namespace: "agents", pod, podUid: pod, id: "run" });
      return silentMs < minSilentMs ? [] : [...unheard].map((pod) => ({ ref: ref(pod), heardAtMs, silentMs }));
    },
    update: async (_ref, _options, change) => change(),
    forget: async ({ ref }) => unheard.delete(ref.pod),
  };
  const ports = {
    kube: { find: async (_collection, name) => pods.get(name) },
    informers: { pods: { get: (_namespace, name) => pods.get(name) } },
    stores: { runs, trail: { writer: { append: async ({ pod }, [{ cause }]) => gaps.push(`${pod} ${cause}`) } } },
    metrics: { recordGaps: { inc() {} } },
    log: pino({ level: "silent" }),
  };
  const search = new GapTracker(ports, AbortSignal.abort()).searchForSilence();
  return {
    /** All but this many are heard of again. */
    comeBack: (left) => names.slice(left).map((name) => unheard.delete(name)),
    async gapsAfter(seconds) {
      while (Date.now() < heardAtMs + seconds * 1000) {
        vi.setSystemTime(Date.now() + 1000);
        await search();
      }
      return gaps;
    },
  };
}

test.each([
  { name: "99 running sidecars get their gaps after 15 s", running: 99, gone: 0, quiet: 14, due: 15 },
  { name: "100 get five minutes more", running: 100, gone: 0, quiet: 315, due: 325 },
  { name: "pods that are gone make no crowd", running: 0, gone: 150, quiet: 7, due: 8 },
])("$name", async ({ running, gone, quiet, due }) => {
  const { gapsAfter } = silent({ running, gone });
  expect(await gapsAfter(quiet)).toEqual([]);
  expect(await gapsAfter(due)).toHaveLength(running + gone);
});

test("a crowd that comes back leaves no gap, and its last sidecars get 15 s once they are no crowd", async () => {
  const { gapsAfter, comeBack } = silent({ running: 150 });
  expect(await gapsAfter(120)).toEqual([]);
  comeBack(50);
  expect(await gapsAfter(134)).toEqual([]);
  comeBack(1);
  expect(await gapsAfter(135)).toEqual(["pod-0 silent"]);
});
