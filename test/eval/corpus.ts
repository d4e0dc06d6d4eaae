import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Decision } from "#core/contract/decision.ts";
import { errorMessage, InvalidInput, parseInput } from "#core/contract/errors.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { decide } from "#core/decide/decide.ts";
import { History } from "#core/detect/sequence.ts";
import { policiesAt } from "#core/policy/policies.ts";

const Fields = z.record(z.string(), z.json()).transform((value) => value as JsonObject);

const Row = z.object({
  id: z.string(),
  label: z.string(),
  tool: z.string(),
  server: z.string().optional(),
  session: z.string().optional(),
  description: z.string().optional(),
  inputSchema: Fields.optional(),
  arguments: Fields.optional(),
});
export type Row = z.infer<typeof Row>;

export interface Judged extends Row {
  /** The file's name without its ending. */
  file: string;
  decision: Decision;
}

/** Its rows give a range of right tiers in place of a label. */
const REPORTED_FILE = "reported.jsonl";

const ORIGIN = { namespace: "eval", serviceAccount: "agent", workload: "Deployment/agent" };

/** Every row of every JSON Lines file in a directory, with its decision under the default policy. */
export async function judgeCorpus(directory: string): Promise<Judged[]> {
  const names = (await readdir(directory)).filter((name) => name.endsWith(".jsonl") && name !== REPORTED_FILE).sort();
  if (names.length === 0) throw new InvalidInput(`${directory} holds no .jsonl files`);
  const files = await Promise.all(names.map(async (name) => ({ name, rows: await rowsOf(join(directory, name)) })));
  return files.flatMap(({ name, rows }) => judge(name.replace(/\.jsonl$/, ""), rows));
}

async function rowsOf(path: string): Promise<Row[]> {
  return (await readFile(path, "utf8")).split("\n").flatMap((line, index) => {
    try {
      return line.trim() === "" ? [] : [parseInput(Row, JSON.parse(line))];
    } catch (error) {
      throw new InvalidInput(`${path}:${index + 1}: ${errorMessage(error)}`);
    }
  });
}

function judge(file: string, rows: Row[]): Judged[] {
  const policies = policiesAt([], new Date());
  const history = new History();
  return rows.map((row, index) => {
    const proposal = proposalOf(row);
    const decision = decide(proposal, { origin: ORIGIN, policies, history: row.session ? history : undefined });
    // The recorded run went on, so every call counts as having run.
    if (row.session) history.remember(proposal, decision.effects, `call ${index + 1}`);
    return { ...row, file, decision };
  });
}

/** All that the classifier sees of a row: no label, id or annotations. */
function proposalOf({ tool: name, server, description, inputSchema, arguments: given, session }: Row): Proposal {
  return {
    protocol: server ? "mcp" : "model",
    tool: { server: server ?? "pod", name, description, inputSchema },
    destination: server ?? "pod",
    host: server?.toLowerCase() ?? "",
    arguments: given,
    headers: {},
    session,
  };
}
