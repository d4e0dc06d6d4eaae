import { ChainedEntry, chainFaults } from "#core/audit/chain.ts";
import { errorMessage, InvalidInput, parseInput } from "#core/contract/errors.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { count } from "#core/contract/text.ts";
import { readLines } from "../files.ts";

export async function verify(file = "-"): Promise<void> {
  const entries: { place: string; entry: ChainedEntry }[] = [];
  for await (const { place, text } of readLines(file)) {
    try {
      const value = parseJson(text) as object;
      // The operator's own log lines stand between the records in its output.
      if (!Object.hasOwn(value, "level")) entries.push({ place, entry: parseInput(ChainedEntry, value) });
    } catch (error) {
      throw new InvalidInput(`${place}: not a record: ${errorMessage(error)}`);
    }
  }
  if (entries.length === 0) throw new InvalidInput("there are no records to verify");
  const faults = chainFaults(entries);
  if (faults.length > 0) throw new Error(faults.join("\n"));
  console.log(
    `${count(entries.length, "record")} in ${count(new Set(entries.map(({ entry }) => entry.chain.id)).size, "chain")}: none altered, and none missing within a chain`,
  );
}
