import { once } from "node:events";
import { statementKind } from "#core/audit/checkpoint.ts";
import { errorMessage } from "#core/contract/errors.ts";
import { type ExportEvent, recordExports, records } from "#kube/audit.ts";
import { isStatus, type Query } from "#kube/client.ts";
import { explainAudit, requireNewOperator } from "../audit.ts";
import { jsonText } from "../json.ts";
import type { Session } from "../session.ts";
import { Spool } from "../spool.ts";

const lineOf = (entry: object): string => `${jsonText(entry)}\n`;

async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Prints records as they come from the operator. `filter` is as for the list of records. */
export async function exportRecords(session: Session, filter: Query): Promise<void> {
  let events: AsyncIterable<ExportEvent>;
  try {
    events = await session.kube.watch(recordExports(session.scope), filter);
  } catch (error) {
    if (!isStatus(error, 403) && !isStatus(error, 404)) explainAudit(error);
    return Spool.with((spool) => exportUnsigned(session, filter, errorMessage(error), spool));
  }
  let isSealed = false;
  try {
    for await (const event of events) {
      if (event.type === "ERROR") throw new Error(event.object.message);
      if (event.type !== "ADDED") continue;
      await print(lineOf(event.object.entry));
      isSealed = statementKind(event.object.entry) === "seal";
    }
    if (!isSealed) throw new Error("the connection ended early");
  } catch (error) {
    throw new Error(`the export has no seal, and will not verify: ${errorMessage(error)}`);
  }
}

/** For an operator of the first release, and for a role that was written for it. Their list has the newest record first. */
async function exportUnsigned({ kube, scope }: Session, filter: Query, cause: string, pages: Spool): Promise<void> {
  try {
    for await (const { items, metadata } of kube.pages(records(scope), filter)) {
      if (filter.search || filter.until) requireNewOperator(metadata);
      pages.add(
        items
          .reverse()
          .map(({ entry }) => lineOf(entry))
          .join(""),
      );
    }
  } catch (error) {
    explainAudit(error);
  }
  console.error(`warning: this export is not signed, for which it needs the verb watch on exports: ${cause}`);
  for (let index = pages.length - 1; index >= 0; index--) await print(pages.at(index));
}
