import type { Entry } from "#core/audit/entry.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { count, visible } from "#core/contract/text.ts";
import type { Mode } from "#crds/policy.ts";
import { explainAudit } from "../audit.ts";
import { scopesInFile } from "../learn/file-scopes.ts";
import { learnScope } from "../learn/learn-scope.ts";
import { manifestText } from "../learn/manifest.ts";
import { recordsToLearnFrom } from "../learn/read-records.ts";
import { findScopes, type Scope } from "../learn/scopes.ts";
import { asList, type Format, printData } from "../output.ts";
import { type Session, timeFrom } from "../session.ts";
import { Spool } from "../spool.ts";

interface Flags {
  since?: string;
  limit: number;
  mode?: Mode;
  namespace?: string;
  output?: Format;
}

export async function learn(session: Session, flags: Flags): Promise<void> {
  const since = flags.since && timeFrom("--since", flags.since, -1);
  const { entries, cut } = await recordsToLearnFrom(session, since, flags.limit).catch(explainAudit);
  if (cut)
    console.error(
      `Only the newest ${count(flags.limit, "record")} and all refusals are learned from. For more, raise --limit, or choose one namespace.`,
    );
  await printDrafts(await findScopes(entries, session.kube), flags);
}

/** It needs no cluster. */
export async function learnFromFile(file: string, flags: Flags): Promise<void> {
  const since = flags.since ? timeFrom("--since", flags.since, -1) : "";
  const isWanted = ({ namespace, record }: Entry) => record.at >= since && namespace === (flags.namespace ?? namespace);
  await Spool.with(async (spool) => printDrafts(await scopesInFile(file, spool, isWanted), flags));
}

async function printDrafts(scopes: Scope[], flags: Flags): Promise<void> {
  if (scopes.length === 0)
    throw new InvalidInput("no calls were recorded to learn from: check the namespace, --since and kubectl cb4a trace");
  const learned = scopes.map((scope) => learnScope(scope, flags.mode));
  if (flags.output === "json") await printData("json", asList(learned.map(({ policy }) => policy)));
  else process.stdout.write(learned.map(manifestText).join("---\n"));
  for (const { notes } of learned) console.error(notes.map(visible).join("\n"));
}
