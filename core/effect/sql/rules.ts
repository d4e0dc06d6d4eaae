import type { BuiltInRule } from "#core/contract/effect.ts";

export const SQL_RULES = {
  dropDatabase: { name: "cb4a.sql-drop-database", type: "HARD", tier: 4, reason: "drops a whole database" },
  unbounded: { name: "cb4a.sql-unbounded", type: "SOFT", tier: 3, reason: "changes every row of a table" },
  schema: { name: "cb4a.sql-schema", type: "SOFT", tier: 3, reason: "changes a database's schema" },
  server: {
    name: "cb4a.sql-server",
    type: "SOFT",
    tier: 3,
    reason: "reaches the database server's files, programs, sessions or settings",
  },
  secretRead: { name: "cb4a.sql-secret-read", type: "SOFT", tier: 3, reason: "reads the database's password hashes" },
} as const satisfies Record<string, BuiltInRule>;
