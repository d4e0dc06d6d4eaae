import { InvalidInput } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import { parsedStatements } from "#core/effect/sql/postgres.ts";
import type { Described } from "./answer.ts";
import type { Budget } from "./budget.ts";

/** For each session's statements, and again for its portals. */
const MAX_ENTRIES = 10_000;
/** What an entry takes beside its text. */
const ENTRY_BYTES = 256;
/** An unnamed entry of this size always has room, so that other sessions cannot stop ordinary queries. */
const SMALL_BYTES = 16 * 1024;

export interface Statement extends Described {
  sql: string;
  types: number[];
  bytes: number;
  /** Why it cannot be judged. */
  doubt?: InvalidInput;
}

export interface Portal {
  name: string;
  statement: Statement;
  parameters: Json[];
  bytes: number;
  /** How many statements the session had run when it was bound. */
  boundAfter: number;
  /** Whether a person allowed it at its Bind. */
  approved?: boolean;
  /** It runs once. After that, an Execute only fetches more of its rows. */
  started?: boolean;
}

const sizeOf = (entry?: { bytes: number }): number => (entry ? entry.bytes + ENTRY_BYTES : 0);

/** What the server holds by name. None is dropped to make room, since the server would still have it. */
export class Named<Entry extends { bytes: number }> {
  readonly #entries = new Map<string, Entry>();
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get(name: string): Entry | undefined {
    return this.#entries.get(name);
  }

  hasRoom(name: string, entry: Entry): boolean {
    if (name === "" && entry.bytes <= SMALL_BYTES) return true;
    if (name !== "" && this.#entries.size >= MAX_ENTRIES) return false;
    return this.#budget.hasRoom(sizeOf(entry) - sizeOf(this.get(name)));
  }

  /** Throws `InvalidInput` past the limits. */
  checkRoom(name: string, entry: Entry): void {
    if (this.hasRoom(name, entry)) return;
    throw new InvalidInput("the session or its pod holds too many prepared statements or portals");
  }

  /** Gives the way to undo it, should the server not go along. */
  set(name: string, entry: Entry | undefined): () => void {
    const earlier = this.#entries.get(name);
    this.#budget.add(sizeOf(entry) - sizeOf(earlier));
    if (entry) this.#entries.set(name, entry);
    else this.#entries.delete(name);
    return () => void this.set(name, earlier);
  }

  clear(keep?: string): void {
    for (const name of this.#entries.keys()) if (name !== keep) this.set(name, undefined);
  }
}

/** SQL's PREPARE and the protocol's Parse fill one table, so each can replace what the other made. */
export class Statements extends Named<Statement> {
  /** The texts of the statements that a query runs by name, and of those that they run. */
  executedBy(sql: string, found = new Map<string, string>()): Map<string, string> {
    if (!/execute/i.test(sql)) return found;
    for (const node of parsedStatements(sql)?.flatMap(({ nodes }) => nodes) ?? []) {
      const name = "ExecuteStmt" in node ? node.ExecuteStmt.name : undefined;
      const statement = name === undefined || found.has(name) ? undefined : this.get(name);
      if (name && statement && !statement.doubt) this.executedBy(statement.sql, found.set(name, statement.sql));
    }
    return found;
  }

  /** Follows the statement at `index` of a query, which the server has completed with this tag. */
  follow(sql: string, index: number, tag: string): void {
    if (!/^(PREPARE|DEALLOCATE( ALL)?|DISCARD ALL|DO)$/.test(tag)) return;
    if (tag === "DO" && ![sql, ...this.executedBy(sql).values()].some((text) => /prepare/i.test(text))) return;
    const { root, text = "" } = parsedStatements(sql)?.[index] ?? {};
    if (root && "PrepareStmt" in root) {
      const [name, statement] = [root.PrepareStmt.name ?? "", { sql: text, types: [], bytes: text.length }];
      this.set(name, this.hasRoom(name, statement) ? statement : undefined);
    } else if (root && "DeallocateStmt" in root && root.DeallocateStmt.name) {
      this.set(root.DeallocateStmt.name, undefined);
    } else {
      // They are all gone, or any of them may have been replaced. The unnamed one is out of SQL's reach.
      this.clear("");
    }
  }
}
