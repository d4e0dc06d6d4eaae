import { defineConfig } from "vitest/config";

/** CommonJS packages are imported as Node imports them. */
const deps = { interopDefault: false };

/** Each of these files starts servers of its own, and gets time for them to come up. A worker loads the code once. */
const withServers = {
  testTimeout: 60_000,
  hookTimeout: 180_000,
  globalSetup: "test/support/global-setup.ts",
  isolate: false,
  unstubEnvs: true,
  deps,
};

/** What `npm test` has time for, beside the unit tests. */
const ESSENTIAL = ["test/promises/*-once.test.ts", "test/compatibility/*.test.ts"];

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: "test/support/compile-packs.ts",
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 20_000, isolate: false, deps } },
      { test: { name: "essential", include: ESSENTIAL, ...withServers } },
      { test: { name: "system", include: ["test/{promises,system}/*.test.ts"], exclude: ESSENTIAL, ...withServers } },
      { test: { name: "interop", include: ["test/interop/**/*.test.ts"], ...withServers, hookTimeout: 600_000 } },
      {
        test: {
          name: "agents",
          include: ["test/agents/**/*.test.ts"],
          ...withServers,
          hookTimeout: 900_000,
          // These tests mostly wait, so they limit for themselves how many agents work at once.
          maxConcurrency: 100,
        },
      },
      {
        test: {
          name: "cluster",
          include: ["test/cluster/**/*.test.ts"],
          ...withServers,
          testTimeout: 240_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
