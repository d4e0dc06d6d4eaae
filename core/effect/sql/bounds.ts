import { flatten, keyword, split, type Token, words } from "./tokens.ts";

const AFTER_CONDITION = words("returning order limit option commit rollback print end set declare if while return");
const CONSTANTS = words("true false null not is in like between exists select");

/** Whether an UPDATE or DELETE picks its rows. `WHERE 1=1` and `WHERE id > 0` pick them all. */
export function isBounded(clause: Token[]): boolean {
  const where = clause.findIndex((token) => keyword(token) === "where");
  if (where === -1) return false;
  const rest = clause.slice(where + 1);
  // These words may also stand inside a condition, so none cuts an OR off.
  const lastOr = rest.findLastIndex((token) => keyword(token) === "or");
  const end = rest.findIndex((token, at) => at > lastOr + 1 && AFTER_CONDITION.has(keyword(token)));
  return selects(end === -1 ? rest : rest.slice(0, end));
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
    (token) =>
      token.kind === "name" || (token.kind === "word" && !CONSTANTS.has(token.text) && !token.text.startsWith("@")),
  );
  const spelling = test.map(({ text }) => text).join(" ");
  const [left, right] = spelling.split(/ [<>]?= /);
  const excludesLittle = / (is not null|i?like %+|>=? (0|- \d+)|>= 1|(<>|!=) [^<>!]*)$/.test(spelling);
  return namesColumn && left !== right && !excludesLittle;
}
