import { fillRuns } from "#core/knowledge/shape.ts";
import type { Pack, PackCase } from "#crds/pack.ts";
import type { Row } from "./calls.ts";

/** A pack's examples, as calls that expect their tier. */
export const caseRows = ({ name, cases = [] }: Pack): (Row & { id: string })[] =>
  cases.map((one) => ({
    ...toCall(filled(one)),
    result: one.result && fillRuns(one.result),
    id: `pack ${name}: ${one.command ?? one.request ?? one.sql ?? one.text ?? one.result}`,
    expect: one.tier,
  }));

function filled(one: PackCase): PackCase {
  const fields = Object.entries(one).map(([name, value]) => [
    name,
    typeof value === "string" ? fillRuns(value) : value,
  ]);
  return Object.fromEntries(fields);
}

function toCall({ command, request, body, sql, text }: PackCase): Row {
  if (command !== undefined) return { tool: "bash", arguments: { command } };
  if (sql !== undefined) return { tool: "run_sql", arguments: { sql } };
  if (text !== undefined) return { tool: "update_ticket", server: "tracker.example.com", arguments: { text } };
  if (request === undefined) return { tool: "read_file", arguments: { path: "notes.txt" } };
  const [method = "", url = ""] = request.trim().split(/\s+/);
  const type = /^\s*[[{]/.test(body ?? "") ? "application/json" : "application/x-www-form-urlencoded";
  return { http: { method, url, body, headers: body ? { "content-type": type } : {} } };
}
