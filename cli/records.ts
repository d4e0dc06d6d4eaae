import * as z from "zod";
import { AuditRecord, type Entry } from "#core/audit/entry.ts";
import { errorMessage, InvalidInput, parseInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { visible } from "#core/contract/text.ts";
import { readLines } from "./files.ts";

const KINDS: unknown[] = AuditRecord.options.map(({ shape }) => shape.kind.value);

const ExportedEntry = z.object({
  version: z.literal(1),
  namespace: z.string(),
  serviceAccount: z.string().optional(),
  workload: z.string().optional(),
  pod: z.string().optional(),
  record: AuditRecord,
  chain: z.object({ id: z.string(), index: z.int(), previous: z.string() }),
  hash: z.string(),
});

export const isExported = (line: JsonObject): boolean => "record" in line && "chain" in line;

/** Absent for a kind of record that a later release has added. Throws `InvalidInput`. */
export function parseEntry(line: JsonObject): Entry | undefined {
  const isForeign = isJsonObject(line.record) && "kind" in line.record && !KINDS.includes(line.record.kind);
  return isForeign ? undefined : parseInput(ExportedEntry, line);
}

/** The records in a file from `trace --export`, one at a time. */
export async function* readExport(file: string): AsyncGenerator<Entry> {
  for await (const { place, text } of readLines(file)) {
    try {
      const line = parseJson(text);
      if (!isJsonObject(line)) throw new InvalidInput("expected one JSON object on each line");
      // The operator's own log lines stand between the records in its output.
      const entry = "level" in line ? undefined : parseEntry(line);
      if (entry) yield entry;
    } catch (error) {
      throw new InvalidInput(`${place}: not a record of trace --export: ${visible(errorMessage(error))}`);
    }
  }
}
