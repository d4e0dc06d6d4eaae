import { sql } from "kysely";
import type { Sql } from "../tables.ts";
import { type ActionRow, asRows, DAY_MS, floorTo, UNNAMED } from "./rows.ts";

/** How many pairs of tool and host get counts of their own in a day. One workload cannot use up its namespace's. */
const MAX_NAMES = { workload: 250, namespace: 2000 };

interface Name {
  day: Date;
  namespace: string;
  tool: string;
  host: string;
  /** The one that used it first. */
  workload: string;
}

const keyOf = ({ day, namespace }: Pick<Name, "day" | "namespace">, ...rest: string[]): string =>
  [day.getTime(), namespace, ...rest].join("\n");
const pairKey = ({ day, namespace, tool, host }: Name): string => `${day.getTime()}\n${namespace}\n${tool}\n${host}`;
const nameOf = ({ at, namespace, tool, host, workload }: ActionRow): Name => ({
  day: floorTo(DAY_MS, at),
  namespace,
  tool,
  host,
  workload,
});

/** Past the limit an action loses its host, and its tool too unless that has a name already. */
export async function limitNames(transaction: Sql, actions: ActionRow[]): Promise<ActionRow[]> {
  const used = new Map(actions.map(nameOf).map((name) => [pairKey(name), name]));
  const { rows: unseen } = await sql<Name & { known_tool: boolean }>`
    select used.*, same_tool.day is not null as known_tool
    from ${asRows("counted_names", [...used.values()])} used
    left join lateral (
      select day from counted_names where (day, namespace, tool) = (used.day, used.namespace, used.tool) limit 1
    ) same_tool on true
    where (
      select true from counted_names
      where (day, namespace, tool, host) = (used.day, used.namespace, used.tool, used.host)
    ) is null
  `.execute(transaction);
  if (unseen.length === 0) return actions;

  const taken = await namesTaken(transaction, unseen);
  const admitted: Name[] = [];
  const toolsLeft = new Map<string, string>();
  const newTools = new Set<string>();
  for (const name of unseen) {
    const [namespace, workload, tool] = [keyOf(name), keyOf(name, name.workload), keyOf(name, name.tool)];
    const [inNamespace, inWorkload] = [taken.get(namespace) ?? 0, taken.get(workload) ?? 0];
    if (inNamespace >= MAX_NAMES.namespace || inWorkload >= MAX_NAMES.workload) {
      toolsLeft.set(pairKey(name), name.known_tool || newTools.has(tool) ? name.tool : UNNAMED);
      continue;
    }
    taken.set(namespace, inNamespace + 1).set(workload, inWorkload + 1);
    newTools.add(tool);
    admitted.push(name);
  }
  await sql`insert into counted_names select * from ${asRows("counted_names", admitted)}`.execute(transaction);
  return actions.map((action) => {
    const tool = toolsLeft.get(pairKey(nameOf(action)));
    return tool === undefined ? action : { ...action, tool, host: UNNAMED };
  });
}

async function namesTaken(transaction: Sql, names: Name[]): Promise<Map<string, number>> {
  const { rows } = await sql<Pick<Name, "day" | "namespace"> & { workload: string | null; names: number }>`
    select day, namespace, workload, count(*)::int as names from counted_names
    where (day, namespace) in (select day, namespace from ${asRows("counted_names", names)})
    group by day, namespace, rollup (workload)
  `.execute(transaction);
  return new Map(rows.map((row) => [row.workload === null ? keyOf(row) : keyOf(row, row.workload), row.names]));
}
