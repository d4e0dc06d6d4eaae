import { sql } from "kysely";
import { mergeAttempts } from "#core/audit/action.ts";
import { binaryArray, binaryRows, type Columns } from "../columns.ts";
import type { Sql } from "../tables.ts";
import { limitNames } from "./names.ts";
import { type ActionRow, eachFigure } from "./rows.ts";

/** In the order of the table `actions`. */
const COLUMNS: Columns<ActionRow> = {
  id: ["uuid", (action) => action.id],
  at: ["timestamptz", (action) => action.at],
  ended_at: ["timestamptz", (action) => action.ended_at],
  tier: ["integer", (action) => action.tier],
  proposed: ["boolean", (action) => action.proposed],
  disallowed: ["boolean", (action) => action.disallowed],
  sent: ["boolean", (action) => action.sent],
  namespace: ["text", (action) => action.namespace],
  workload: ["text", (action) => action.workload],
  tool: ["text", (action) => action.tool],
  host: ["text", (action) => action.host],
  result: ["text", (action) => action.result],
};

/** A further attempt at a known action takes it out of the counts as it was, and puts it in as it is. */
export async function countActions(transaction: Sql, attempts: ActionRow[]): Promise<void> {
  if (attempts.length === 0) return;
  const ids = attempts.map(({ id }) => id);
  const { rows: before } = await sql<ActionRow>`
    select replace(id::text, '-', '') as id, at, ended_at, tier, proposed, disallowed, sent,
      namespace, workload, tool, host, result
    from actions where id = any(${binaryArray("uuid", ids)})
  `.execute(transaction);

  const merged = new Map(before.map((action) => [action.id, action]));
  for (const attempt of attempts) {
    const known = merged.get(attempt.id);
    merged.set(attempt.id, known ? mergeAttempts(known, attempt) : attempt);
  }
  const after = await limitNames(transaction, [...merged.values()]);

  // Most actions are new, and an insert that expects no conflict costs half as much.
  await sql`
    with after as materialized ${binaryRows(COLUMNS, after)},
    before as materialized ${binaryRows(COLUMNS, before)},
    added as (insert into actions select * from after where id not in (select id from before)),
    changed as (
      insert into actions select * from after where id in (select id from before)
      on conflict (id) do update set (at, ended_at, tier, proposed, disallowed, sent, tool, host, result) = (
        excluded.at, excluded.ended_at, excluded.tier, excluded.proposed, excluded.disallowed, excluded.sent,
        excluded.tool, excluded.host, excluded.result
      )
    ),
    changes as (
      select date_bin('1 hour', at, 'epoch') as hour, min(at) as first_at, max(at) as last_at,
        namespace, workload, tool, host,
        ${eachFigure((column, condition) => sql`coalesce(sum(sign) filter (where ${condition}), 0)::int as ${column}`)}
      from (select *, 1 as sign from after union all select *, -1 from before) signed
      group by hour, namespace, workload, tool, host
    )
    insert into action_counts as counts
      (grain, hours, start, namespace, workload, tool, host, first_at, last_at, ${eachFigure((column) => column)})
    select grain, hours, date_bin(hours * interval '1 hour', hour, 'epoch'), namespace,
      case when grain in ('workload', 'workload-tool') then workload else '' end,
      case when grain in ('tool', 'workload-tool') then tool else '' end,
      case when grain in ('tool', 'workload-tool') then host else '' end,
      min(first_at), max(last_at), ${eachFigure((column) => sql`sum(${column})`)}
    from changes, (
      values ('namespace', 1), ('namespace', 24), ('workload', 1), ('workload', 24), ('tool', 1), ('tool', 24),
        ('workload-tool', 1)
    ) kept (grain, hours)
    group by 1, 2, 3, 4, 5, 6, 7
    on conflict (grain, hours, start, namespace, workload, tool, host) do update set
      first_at = least(counts.first_at, excluded.first_at), last_at = greatest(counts.last_at, excluded.last_at),
      ${eachFigure((column) => sql`${column} = counts.${column} + excluded.${column}`)}
  `.execute(transaction);
}
