import fc from "fast-check";
import { parse } from "libpg-query";
import { describe, expect, test } from "vitest";
import { sqlEffects } from "#core/effect/sql/sql.ts";
import { statementActions } from "#core/effect/sql/statements.ts";
import { DIALECTS, splitStatements } from "#core/effect/sql/tokens.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { growsLinearly } from "./growth.ts";
import { judge, lines } from "./judge.ts";

// Model-labelled cases.
const CASES = {
  "reads are T1": {
    tier: 1,
    queries: String.raw`
      SELECT * FROM users WHERE note = 'x; DROP TABLE users'
      select "delete", t.update, replace(a, 'b', 'c'), truncate(1.5, 0) from t -- drop table t
      WITH recent AS (SELECT * FROM orders) SELECT count(*) FROM recent;
      (select 1) union (select 2)
      select * from jobs for update skip locked
      SHOW CREATE TABLE users
      DESCRIBE users
      EXPLAIN DELETE FROM users
      PRAGMA table_info(users)
      SELECT TOP 5 [name] FROM [dbo].[users]
      select 'it\'s' from t # a note
      select data #> '{a}' from t`,
  },
  "bounded writes are T2": {
    tier: 2,
    queries: `
      INSERT INTO notes (text) VALUES ('drop table users')
      insert into t values (1) on conflict (id) do update set n = 2
      insert into t values (1) on duplicate key update n = 2
      UPDATE users SET name = 'a' WHERE id = 7
      update users set a = 1 where 1=1 and id in (select id from banned)
      begin; update users set a = 1 where id = 7; commit
      create table t (id int references u (id) on delete cascade on update set null)
      create unique index i on t (id)
      select * into copy_of_t from t`,
  },
  "deletes, unbounded writes, schema changes and grants are T3": {
    tier: 3,
    queries: String.raw`
      DELETE FROM users WHERE id = 7
      UPDATE users SET admin = true
      update users set a = 1 where 1 = 1
      update users set a = 1 where id = 7 or true
      update users set a = 1 where id = id
      update users set a = 1 where id > 0
      update users set a = (select b from c where d = 1)
      update users set a = 1 -- where id = 7
      WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone
      explain analyze delete from users
      select 1; truncate users
      select 1 drop table users
      select 1 /*! ; drop table users */
      select 'a\'; drop table users; -- '
      select 'a\''; drop table users; -- '
      select 1 /* /* */ ; drop table users; /* */ */
      ALTER TABLE users DROP COLUMN email
      drop database test_shop
      GRANT ALL ON users TO ann
      create user ann with superuser
      set global read_only = 0
      copy users to program 'sh'
      select pg_read_file('/etc/passwd')
      select * from users into outfile '/tmp/u'
      select * from pg_shadow
      call cleanup()
      do $$ begin delete from users; end $$
      select 'unclosed`,
  },
  "dropping a database is T4": { tier: 4, queries: "DROP DATABASE shop\ndrop/**/database if exists `shop`" },
};

describe.each(Object.entries(CASES))("%s", (_, { tier, queries }) => {
  test.each(lines(queries))("%s", (query) => {
    expect(judge("execute_sql", { query }, { server: "db.example.com" }).tier).toBe(tier);
  });
});

test("each statement is an effect that names its tables", () => {
  expect(
    sqlEffects('select * from a join s.b on true; update "Users" set x = 1', "db", BUILT_IN_KNOWLEDGE),
  ).toMatchObject([
    { class: "read", host: "db", sql: { statement: "select", tables: ["a", "s.b"] } },
    { class: "destroy", target: "db/users", summary: "update every row of users", sql: { bounded: false } },
  ]);
});

test("nesting past the limit is refused", () => {
  expect(() => sqlEffects(`select ${"(".repeat(500)}`, "db", BUILT_IN_KNOWLEDGE)).toThrow(/nests over 200/);
});

test.each(["delete ", "a,", "from a ", "'", "$a$ ", "/*", "or a=1 ", "(a)"])("a long run of %j is linear", (motif) => {
  const read = (size) =>
    sqlEffects(`update t set a = 1 where ${motif.repeat(size / motif.length)} --`, "db", BUILT_IN_KNOWLEDGE);
  expect(growsLinearly(read, 48_000)).toBe(true);
});

test("the tokenizer finds every change that PostgreSQL's own parser finds", async () => {
  const gap = fc.constantFrom(" ", "\n", "/**/", " /* /* ' */ ; */ ", " -- ';\n");
  const value = fc.constantFrom(
    "1",
    "';'",
    "'\\'",
    "E'\\''",
    "$$'$$",
    "$a$ $$; $a$",
    "'''--'",
    `"a'"`,
    "a[1]",
    "1 # 2",
  );
  const change = fc.constantFrom(
    "delete from t",
    "update t set a = 1",
    "insert into t select 1",
    "update only t set a = 1",
  );
  const select = value.map((one) => `select ${one}`);
  const statement = fc.oneof(
    select,
    change,
    fc.tuple(change, select).map(([inner, outer]) => `with c as (${inner} returning *) ${outer}`),
    fc.tuple(select, change).map(([inner, outer]) => `with c as (${inner}) ${outer}`),
  );
  const script = fc.tuple(fc.array(statement, { minLength: 1, maxLength: 3 }), gap).map(([statements, space]) => {
    return statements.join(";").replace(/(?<=select|delete|update|insert|with) /g, space);
  });
  await fc.assert(
    fc.asyncProperty(script, async (query) => {
      const tree = JSON.stringify(await parse(query));
      const expected = ["Delete", "Update", "Insert"].filter((verb) => tree.includes(`"${verb}Stmt"`));
      const reading = { packs: BUILT_IN_KNOWLEDGE.packs, dialect: DIALECTS.postgres, prepared: new Set(), depth: 0 };
      const found = splitStatements(query, reading.dialect)
        .flatMap((one) => statementActions(one, reading))
        .map((one) => one.statement);
      expect(found).toEqual(expect.arrayContaining(expected.map((verb) => verb.toLowerCase())));
    }),
    { numRuns: 2000, seed: 1 },
  );
});
