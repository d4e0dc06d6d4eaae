const CORE = ["contract", "knowledge", "effect", "detect", "policy", "decide", "approval", "audit", "learn"].map(
  (part) => `core/${part}`,
);
const PURE = ["crds", ...CORE];

/** What each folder may import besides itself. */
const LAYERS = {
  ...Object.fromEntries(PURE.map((layer, index) => [layer, PURE.slice(0, index)])),
  runtime: PURE,
  kube: [...PURE, "runtime"],
  sidecar: [...PURE, "runtime"],
  operator: [...PURE, "runtime", "kube"],
  "node-agent": [...PURE, "runtime", "kube"],
  cli: [...PURE, "runtime", "kube"],
  trial: [...PURE, "runtime", "kube"],
};

const inside = (folders) => `^(${folders.join("|")})/`;
const packages = (...names) => `(^|/)node_modules/(${names.join("|")})/`;
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

export default {
  forbidden: [
    rule("no-circle", "No file may lead back to itself, not even through types.", {}, { circular: true }),
    rule("no-unresolved", "No other rule can see an import that leads nowhere.", {}, { couldNotResolve: true }),
    ...Object.entries(LAYERS).map(([layer, below]) =>
      rule(
        `layer-${layer}`,
        `${layer} may import only ${[layer, ...below].join(", ")}.`,
        { path: inside([layer]) },
        { pathNot: [inside([layer, ...below]), packages("[^/]+"), "^package\\.json$"], dependencyTypesNot: ["core"] },
      ),
    ),
    rule(
      "operator-parts",
      "A part of the operator declares the ports that it needs. Only the wiring sees all parts.",
      { pathNot: "^operator/(operator|lead)\\.ts$" },
      { path: "^operator/parts\\.ts$" },
    ),
    rule(
      "pure-no-io-modules",
      "crds and core do no I/O, except to load the code of PostgreSQL's parser.",
      { path: inside(PURE), pathNot: "^core/effect/sql/postgres-parser\\.ts$" },
      { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|util|path|buffer)$" },
    ),
    rule(
      "pure-no-io-packages",
      "crds and core do no I/O.",
      { path: inside(PURE) },
      { path: packages("undici", "ioredis", "express") },
    ),
    rule(
      "kubernetes-client",
      "Only kube loads the Kubernetes client, which would cost a sidecar 70 MB.",
      { pathNot: inside(["kube"]) },
      { path: packages("@kubernetes") },
    ),
  ],
  options: {
    // TypeScript 7 has no parser API. swc reads the sources as they are, so it sees imports of types too.
    parser: "swc",
    // It cannot read JSX here, so biome.json holds the same rules for the Inspector's page.
    extraExtensionsToScan: [".tsx"],
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
