import { isName, isSymbol, keyword, split, type Token, words } from "./tokens.ts";

/** An expression or a name follows these. */
const LEADS = words(`select distinct distinctrow all where and or xor not on by having qualify when then else case from
  join apply lateral in is like ilike rlike regexp between div mod escape interval limit offset set return returning
  using values default zone as binary prior call do if elsif elseif while until print for of to with leading trailing
  both placing prewhere straight_join high_priority unique check table into update exists index`);
const ROW_VERBS = words("select insert update delete merge");
const OTHER_VERBS = words(`create alter drop truncate grant revoke deny exec execute begin kill shutdown dbcc backup
  restore reconfigure setuser bulk writetext updatetext disable enable receive send`);
/** The second words without which these are only names. */
const SECOND_WORDS: Record<string, Set<string>> = {
  backup: words("database log certificate master service symmetric"),
  restore: words("database log master service symmetric"),
  bulk: words("insert"),
  disable: words("trigger"),
  enable: words("trigger"),
  receive: words("top"),
  send: words("on"),
};
const EXPECTS_NAME = words("select distinct where and or not by when from join set with table grant revoke deny");
/** No statement has one of these for its second word. */
const AFTER_NAME = words("from as where and or is in on join order group desc asc");
/** The DELETE before one of these deletes nothing, as in `GRANT DELETE ON` or `ON DELETE CASCADE`. */
const NO_TABLE = words("on or of as to set cascade restrict join");
const MENTION = /( for|duplicate key|no key) update | on \w+ no$|on commit delete rows/;
/** What follows these is a table, an index or a type, though parentheses come after it. */
const BEFORE_NAME = words(`as into table view index key references with recursive exists insert function procedure
  constraint ignore overwrite copy pragma type cursor call dbcc tablesample prepare execute`);

const leads = (token: Token | undefined): boolean =>
  token === undefined || token.kind === "symbol" || LEADS.has(keyword(token)) || keyword(token).startsWith("sql_");

/** Cuts a statement wherever another starts: SQL Server needs no semicolon, and a block holds statements. */
export function clausesOf(tokens: Token[]): Token[][] {
  const clauses: Token[][] = [[]];
  let cases = 0;
  for (const [at, token] of tokens.entries()) {
    const word = keyword(token);
    const verb = keyword(clauses.at(-1)?.[0]);
    if (word === "case" || word === "end") cases = Math.max(0, cases + (word === "case" ? 1 : -1));
    const opensBranch = /^(then|else)$/.test(word) || (/^(loop|do)$/.test(word) && /^(for|while|)$/.test(verb));
    if (opensBranch && cases === 0 && !/^(merge|insert|do)$/.test(verb) && (at > 0 || word !== "do")) clauses.push([]);
    else if (starts(tokens, at, verb)) clauses.push([token]);
    else clauses.at(-1)?.push(token);
  }
  return clauses.filter((clause) => clause.length > 0);
}

/** Whether the token at `at` starts a statement, inside one whose first word is `verb`. */
function starts(tokens: Token[], at: number, verb: string): boolean {
  const [before, next] = [tokens[at - 1], tokens[at + 1]];
  const [word, previous] = [keyword(tokens[at]), keyword(before)];
  if (previous === "as" || isSymbol(before, ",")) return false;
  if (word === "select") return !/^(grant|revoke|deny)$/.test(previous);
  if (ROW_VERBS.has(word)) {
    const phrase = [tokens[at - 2], before, tokens[at], next].map(keyword).join(" ");
    const isBranch = previous === "then" && verb === "merge";
    return isName(next) && !NO_TABLE.has(keyword(next)) && !isBranch && !MENTION.test(phrase);
  }
  if (!OTHER_VERBS.has(word)) return false;
  // Other dialects do not reserve these words, so there they may be columns.
  if (before?.kind === "symbol" ? /[-+*/=<>|]/.test(before.text) : EXPECTS_NAME.has(previous)) return false;
  if (Object.hasOwn(SECOND_WORDS, word)) return SECOND_WORDS[word]?.has(keyword(next)) ?? false;
  if (verb === "alter" && /^(alter|drop|truncate)$/.test(word)) return /^(table|database)$/.test(keyword(next));
  if (word === "truncate" && next?.kind === "group") return false;
  if (word.startsWith("exec") && keyword(next) === "as") return true;
  return next?.kind !== "symbol" && !AFTER_NAME.has(keyword(next));
}

export interface Call {
  name: string;
  /** Each argument's value, where it is a constant. */
  args: (string | undefined)[];
}

/** The functions that are called, at any depth. `t(a, b)` is no call where it names a table and its columns. */
export function callsIn(tokens: Token[], verb = ""): Call[] {
  const defines = verb === "create" && !tokens.some((token) => keyword(token) === "select");
  return tokens.flatMap((group, at) => {
    if (group.kind !== "group") return [];
    const [name, before] = [tokens[at - 1], tokens[at - 2]];
    // `AS [Total (USD)]` is a name to SQL Server, and a list of what cannot write to the databases that have lists.
    if (group.text === "[") return name && leads(name) ? [] : callsIn(group.tokens);
    const inner = callsIn(group.tokens, defines && keyword(name) !== "as" ? "columns" : "");
    if (!name || !isName(name) || name.text.startsWith("#") || name.text.startsWith("@")) return inner;
    const isOuterJoin = group.tokens.length === 1 && isSymbol(group.tokens[0], "+");
    if (LEADS.has(keyword(name)) || isOuterJoin || (at === 1 && name.text === verb)) return inner;
    const isColumns = group.tokens.length > 0 && group.tokens.every((one) => isName(one) || isSymbol(one, ","));
    const isDistinctOn = keyword(tokens[at - 3]) === "on";
    const isAlias = isColumns && !leads(before) && before?.kind !== "number" && !isDistinctOn;
    const isCte =
      keyword(tokens[at + 1]) === "as" &&
      (tokens[at + 2]?.kind === "group" || /^(not|materialized)$/.test(keyword(tokens[at + 2])));
    const isType = isSymbol(before, ":") && isSymbol(tokens[at - 3], ":");
    const isDefined = (defines && /^(on|using)$/.test(keyword(before))) || (verb === "columns" && !leads(before));
    const isHinted = /^(from|join)$/.test(keyword(before)) && isColumns && keyword(group.tokens[0]) === "nolock";
    const isNamed = BEFORE_NAME.has(keyword(before)) || isHinted || isAlias || isCte || isType || isDefined;
    if (isNamed) return inner;
    const args = split(group.tokens, (one) => isSymbol(one, ",")).map(([one, more]) =>
      one?.kind === "string" && !more && !one.text.includes("\\") ? one.text : undefined,
    );
    return [{ name: name.text, args }, ...inner];
  });
}

/** `public.users, "Orders"` gives public.users and orders. */
export function namesAt(tokens: Token[], start: number): string[] {
  const names: string[] = [];
  for (let at = start; isName(tokens[at]) && !LEADS.has(keyword(tokens[at])); at += 2) {
    names.push(tokens[at]?.text ?? "");
    if (!isSymbol(tokens[at + 1], ",")) break;
  }
  return names;
}

export function namesAfter(tokens: Token[], markers: RegExp): string[] {
  const starts = (token: Token, at: number): boolean => markers.test(keyword(token)) && !isSymbol(tokens[at - 1], ",");
  return [...new Set(tokens.flatMap((token, at) => (starts(token, at) ? namesAt(tokens, at + 1) : [])))];
}
