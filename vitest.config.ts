import { defineConfig } from "vitest/config";

/** Suites that start real servers run one file at a time, and get time for those servers to come up. */
const withServers = { fileParallelism: false, testTimeout: 60_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 20_000, isolate: false } },
      { test: { name: "system", include: ["test/{promises,system}/**/*.test.ts"], ...withServers } },
      { test: { name: "interop", include: ["test/interop/**/*.test.ts"], ...withServers } },
      { test: { name: "cluster", include: ["test/cluster/**/*.test.ts"], ...withServers } },
    ],
  },
});
