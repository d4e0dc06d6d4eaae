import { wordSet } from "../tool/verbs.ts";
import { flatten, keyword, split, type Token } from "./tokens.ts";

const AFTER_CONDITION = wordSet("returning order limit option");
const CONSTANTS = wordSet("true false null not is in like between exists select");

/** Whether an UPDATE or DELETE picks its rows. `WHERE 1=1` and `WHERE id > 0` pick them all. */
export function isBounded(clause: Token[]): boolean {
  const where = clause.findIndex((token) => keyword(token) === "where");
  if (where === -1) return false;
  const [condition = []] = split(clause.slice(where + 1), (token) => AFTER_CONDITION.has(keyword(token)));
  return selects(condition);
}

function selects(condition: Token[]): boolean {
  return split(condition, (token) => keyword(token) === "or").every((branch) =>
    split(branch, (token) => keyword(token) === "and").some(narrows),
  );
}

function narrows(test: Token[]): boolean {
  const [first] = test;
  if (test.length === 1 && first?.kind === "group") return selects(first.tokens);
  const namesColumn = flatten(test).some(
    (token) => token.kind === "name" || (token.kind === "word" && !CONSTANTS.has(token.text)),
  );
  const spelling = test.map(({ text }) => text).join(" ");
  const [left, right] = spelling.split(/ [<>]?= /);
  const excludesLittle = / (is not null|i?like %+|>=? (0|- \d+)|>= 1|(<>|!=) [^<>!]*)$/.test(spelling);
  return namesColumn && left !== right && !excludesLittle;
}
