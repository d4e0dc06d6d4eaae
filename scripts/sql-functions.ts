import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { stringify } from "yaml";
import { wordList } from "#core/contract/text.ts";

/** Writes the pack of the functions that a database's own catalog shows to change nothing. */

const USAGE = "usage: sql-functions.ts postgres|duckdb|clickhouse CLIENT [ARGUMENT]..., such as postgres psql -Atc";
const NAMES_PER_ENTRY = 250;

const CATALOGS: Record<string, { names: string; example: string }> = {
  // PostgreSQL lets no stable or immutable function write. Those left out cannot be called from SQL, or read a
  // table or run a query that is named in a string. Create the extensions that should count first.
  postgres: {
    names: `select proname from pg_proc group by proname
      having bool_and(provolatile <> 'v' and prokind <> 'p')
        and bool_or('internal'::regtype <> all(proargtypes::oid[] || prorettype))
        and proname !~ '_to_xml|^(crosstab|connectby|xpath_table|dblink|binary_upgrade)'`,
    example: "select jsonb_path_query(doc, '$.a'), date_trunc('day', at), pg_get_indexdef(7) from events",
  },
  duckdb: {
    names: `select function_name from duckdb_functions() where function_type in ('scalar', 'aggregate', 'macro', 'window')
      and not starts_with(function_name, '__') and not starts_with(function_name, 'icu_collate')
      group by all having not bool_or(coalesce(has_side_effects, false))`,
    example: "select list_aggregate(xs, 'sum'), arg_max(a, b), epoch_ms(at) from events",
  },
  // Those left out read the server's files or call a model's API.
  clickhouse: {
    names: `with f as (select name, is_aggregate from system.functions
        where origin = 'System' and not match(name, '^(_|(ai|AI)[A-Z]|file$|catboost)'))
      select name from f union all
      select name || suffix from f array join ['If', 'Merge', 'State', 'Array', 'Distinct', 'OrNull', 'MergeIf'] as suffix
      where is_aggregate and match(name, '^(count|sum|avg|min|max|any|anyLast|argM..|uniq|uniqExact|median|quantiles?|topK|group(Uniq)?Array)$')`,
    example: "select toStartOfHour(at), uniqExactIf(id, ok), quantile(0.9)(ms) from events group by 1",
  },
};

const [engine = "", client, ...args] = process.argv.slice(2);
const catalog = CATALOGS[engine];
if (!catalog || !client) throw new Error(USAGE);

const ask = (query: string): string => execFileSync(client, [...args, query], { encoding: "utf8" }).trim();
const names = [...new Set(wordList(ask(catalog.names).toLowerCase()))].filter((name) => /^\w+$/.test(name)).sort();
const functions = Array.from({ length: Math.ceil(names.length / NAMES_PER_ENTRY) }, (_, at) => ({
  name: names.slice(at * NAMES_PER_ENTRY, (at + 1) * NAMES_PER_ENTRY).join(" "),
  class: "read",
}));
const version = /\d+\.\d+/.exec(ask("select version()"))?.[0];
const pack = { name: `sql-catalog-${engine}`, functions, cases: [{ sql: catalog.example, tier: 1 }] };
const header = `# Written by scripts/sql-functions.ts from the catalog of ${engine} ${version}. Do not edit.\n`;
await writeFile(`packs/${pack.name}.yaml`, header + stringify(pack, { lineWidth: 120 }));
