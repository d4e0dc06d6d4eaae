import { randomUUID } from "node:crypto";
import { openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { SidecarStart } from "#core/contract/record.ts";

/** How many records this run of the sidecar owes. */
export interface RecordCount {
  readonly start: SidecarStart;
  increment(): void;
}

const LINE_LENGTH = 64;

/** Keeps the count in a folder that outlives the process, so that the next run can say what a killed one lost. */
export function storedRecordCount(stateFolder: string): RecordCount {
  const path = join(stateFolder, "record-count");
  const [id, numbered] = readFileSync(path, { encoding: "utf8", flag: "a+" }).split(" ");
  const file = openSync(path, "r+");
  const start = { id: randomUUID(), numbered: 0, previous: id ? { id, numbered: Number(numbered) } : undefined };
  return {
    start,
    increment() {
      // The folder is in memory, so this costs microseconds, and it is done before the call can be sent.
      writeSync(file, `${start.id} ${++start.numbered}`.padEnd(LINE_LENGTH), 0);
    },
  };
}
