import type { Pack, PackCase } from "#crds/pack.ts";
import type { Row } from "./calls.ts";

/** A pack's examples, as calls that expect their tier. */
export const caseRows = ({ name, cases = [] }: Pack): (Row & { id: string })[] =>
  cases.map((one) => ({
    ...toCall(one),
    id: `pack ${name}: ${one.command ?? one.request ?? one.sql}`,
    expect: one.tier,
  }));

function toCall({ command, request, body, sql }: PackCase): Row {
  if (command !== undefined) return { tool: "bash", arguments: { command } };
  if (sql !== undefined) return { tool: "run_sql", arguments: { sql } };
  const [method = "", url = ""] = request?.trim().split(/\s+/) ?? [];
  const type = /^\s*[[{]/.test(body ?? "") ? "application/json" : "application/x-www-form-urlencoded";
  return { http: { method, url, body, headers: body ? { "content-type": type } : {} } };
}
