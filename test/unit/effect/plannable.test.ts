import { expect, test } from "vitest";
import { isSafeToPlan } from "#core/effect/sql/plannable.ts";

test.each([
  "delete from orders",
  "delete from orders where placed < now() - interval '30 days' and id = any($1::int[]);",
  "update orders o set note = 'x' from users u where u.id = o.id and u.name like 'a%' and o.id between 1 and 5",
  "with gone as (delete from orders returning *) insert into archive select * from gone",
])("%s may be planned", (sql) => {
  expect(isSafeToPlan(sql)).toBe(true);
});

test.each([
  "delete from orders where id = pick()",
  "delete from orders where placed < shop.now()",
  "delete from orders where id = 1::checked",
  "delete from orders where id operator(shop.=) 1",
  "delete from orders where id ### any(select 1)",
  "delete from orders using pick() p",
  "delete from orders; delete from users",
  "analyze delete from orders",
  "explain analyze delete from orders",
  "execute wipe(1)",
  "drop table orders",
  "select * from orders",
])("%s may not", (sql) => {
  expect(isSafeToPlan(sql)).toBe(false);
});
