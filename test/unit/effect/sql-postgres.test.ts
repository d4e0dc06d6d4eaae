import { describe, expect, test } from "vitest";
import type { Session } from "#core/effect/sql/postgres.ts";
import { MAX_PARSED_LENGTH, parsePostgres } from "#core/effect/sql/postgres-parser.ts";
import { postgresEffects } from "#core/effect/sql/sql.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { PackIndex } from "#core/knowledge/pack-index.ts";
import { Packs } from "#core/knowledge/packs.ts";
import { lines } from "./judge.ts";

/** Each effect's class, and the rule that it matches. */
const read = (query: string, session?: Session, knowledge = BUILT_IN_KNOWLEDGE): string =>
  postgresEffects(query, "db", knowledge, session)
    .flatMap((effect) => [effect.class, ...effect.ruleMatches.map(({ rule }) => rule.name.replace("cb4a.sql-", ""))])
    .join(" ");

// Model-labelled cases.
test.each(
  lines(`
    SET extra_float_digits = 3
    SET application_name = 'billing 1.5'
    SET TIME ZONE 'UTC'
    SET client_min_messages TO warning
    SET NAMES 'utf8'
    SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED
    SET LOCAL statement_timeout = '5s'
    SET search_path TO "$user", public
    SET CONSTRAINTS ALL DEFERRED
    RESET ROLE
    SHOW standard_conforming_strings
    BEGIN ISOLATION LEVEL SERIALIZABLE
    START TRANSACTION READ ONLY
    SAVEPOINT "s1"
    RELEASE SAVEPOINT s1
    ROLLBACK TO SAVEPOINT s1
    DISCARD ALL
    DEALLOCATE ALL
    UNLISTEN *
    CLOSE ALL
    SELECT pg_try_advisory_lock($1), pg_advisory_unlock_all(), pg_catalog.version(), current_schema()
    SELECT format_type(atttypid, atttypmod), pg_get_expr(adbin, adrelid) FROM pg_attribute, pg_attrdef
    DECLARE c CURSOR FOR SELECT * FROM t
    COPY (SELECT 1) TO STDOUT
    SELECT 1 delete FROM t
    -- ping`),
)("what a driver sends is a read: %s", (query) => {
  expect(read(query)).toBe("read");
});

test.each([
  ["SET ROLE admin", "privilege server"],
  ["SET SESSION AUTHORIZATION admin", "privilege server"],
  ["SET standard_conforming_strings = off", "write server"],
  ["SET client_encoding = 'SJIS'", "write server"],
  ["SET search_path = sales", "write"],
  ["PREPARE p AS DELETE FROM t", "destroy unbounded"],
  ["CREATE TABLE t AS EXECUTE p", "write unknown"],
  ["DO $$ BEGIN DELETE FROM t; END $$", "unknown destroy unbounded"],
  ["CREATE FUNCTION f() RETURNS int RETURN 1", "write schema"],
  ["COPY t FROM PROGRAM 'id'", "privilege server"],
  ["COPY t FROM STDIN", "write"],
  ["COPY (DELETE FROM t RETURNING *) TO STDOUT", "destroy unbounded"],
  ["WITH gone AS (DELETE FROM t WHERE id = $1 RETURNING *) SELECT * FROM gone", "destroy"],
  ["EXPLAIN (ANALYSE) UPDATE t SET a = 1", "destroy unbounded"],
  ["SELECT 1 INTO t UNION SELECT 2", "write"],
  ["ALTER TABLE t DROP COLUMN a", "destroy schema"],
  ["SELECT 'é'; DROP DATABASE shop", "read destroy drop-database"],
])("%s is %s", (query, expected) => {
  expect(read(query)).toBe(expected);
});

test.each([
  ["UPDATE t SET a = 1 WHERE name LIKE $1", ["ann%"], "write"],
  ["UPDATE t SET a = 1 WHERE name LIKE $1", ["%"], "destroy unbounded"],
  ["UPDATE t SET a = 1 WHERE id > $1::int", ["0"], "destroy unbounded"],
  ["UPDATE t SET a = 1 WHERE id = $1 OR $2", ["7", "true"], "destroy unbounded"],
  ["SELECT set_config($1, $2, true)", ["timezone", "UTC"], "read"],
  ["SELECT set_config($1, $2, true)", ["ROLE", "admin"], "privilege server"],
  ["SELECT set_config($1::varchar(4), $2, true)", ["roles", "admin"], "privilege server"],
  ["SELECT set_config($1, $2, true)", [], "privilege server"],
])("%s with %j is %s", (query, parameters, expected) => {
  expect(read(query, { parameters })).toBe(expected);
});

test.each([
  ["set_config(name, 'view', false) FROM pg_settings WHERE name = 'restrict_nonsystem_relation_kind'", "read"],
  ["set_config(name, 'admin', false) FROM pg_settings WHERE name = 'role'", "privilege server"],
  ["set_config(name, 'admin', false) FROM pg_settings WHERE name = 'role '", "privilege server"],
  ["set_config(name, 'admin', false) FROM pg_settings WHERE name <> 'work_mem'", "privilege server"],
  ["set_config(name, 'admin', false) FROM pg_settings WHERE name = 'work_mem' OR true", "privilege server"],
  ["set_config(name, 'admin', false) FROM pg_settings WHERE name IS DISTINCT FROM 'work_mem'", "privilege server"],
  ["set_config(setting, 'admin', false) FROM pg_settings WHERE name = 'application_name'", "privilege server"],
  ["(SELECT set_config(name, 'admin', false) FROM t) FROM pg_settings WHERE name = 'work_mem'", "privilege server"],
])("a setting's name counts only where the WHERE clause fixes it: SELECT %s is %s", (query, expected) => {
  expect(read(`SELECT ${query}`)).toBe(expected);
});

test("EXECUTE has the effects of what the session prepared", () => {
  const prepared = new Map([
    ["p", "UPDATE t SET a = 1 WHERE name LIKE $1"],
    ["loop", "EXECUTE loop"],
  ]);
  expect(["p('a')", "p('%')", "q", "loop"].map((call) => read(`EXECUTE ${call}`, { prepared }))).toEqual([
    "write",
    "destroy unbounded",
    "unknown",
    "unknown",
  ]);
});

test.each([
  ["a name that a pack knows as a procedure", `EXECUTE sp_help /* ${"a".repeat(MAX_PARSED_LENGTH)} */`],
  ["a name in another case", `PREPARE "P" AS SELECT 1; EXECUTE p /* ${"+".repeat(128)} */`],
  ["a PREPARE that is only explained", "EXPLAIN EXECUTE make; EXECUTE outer_p"],
])("EXECUTE does not pass for a read through %s", (_, query) => {
  const texts = { sp_help: "DELETE FROM t", p: "DELETE FROM t", make: "PREPARE p AS SELECT 1", outer_p: "EXECUTE p" };
  expect(read(query, { prepared: new Map(Object.entries(texts)) })).toMatch(/unknown|destroy/);
});

test.each([
  ["SELECT billing.total(7)", "read"],
  ["SELECT total_due(7), other.total(7)", "unknown"],
  ["CALL billing.refund(7)", "spend"],
  ["SELECT report_daily()", "read"],
  ["SET search_path = sales", "read"],
])("with a policy's pack, %s is %s", (query, expected) => {
  const functions = [
    { name: "billing.total total_due report_* set:search_path=sales", class: "read" },
    { name: "billing.refund", class: "spend" },
  ];
  const packs = new Packs([new PackIndex([{ name: "acme", functions }], "agents/coders")]);
  expect(read(query, {}, { ...BUILT_IN_KNOWLEDGE, packs })).toBe(expected);
});

describe("the tokenizer takes over", () => {
  test.each([
    ["a query over the parser's limit", `SELECT '${"a".repeat(MAX_PARSED_LENGTH)}'`],
    ["a tree too deep for the parser", `SELECT 1${"+1".repeat(30_000)}`],
    ["a long run of operator characters", `SELECT 1 ${"/*".repeat(10_000)}${"*/".repeat(10_000)}`],
    ["a NUL", "SELECT '\0'"],
  ])("for %s, and the parser still works", (_, query) => {
    expect(read(`${query}, purge(); DELETE FROM t`)).toBe("unknown destroy unbounded");
    expect(parsePostgres("SELECT 1")).toHaveLength(1);
  });
});
