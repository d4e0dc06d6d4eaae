import { parseArgs } from "node:util";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { type FreezeTarget, parseTarget } from "#core/policy/freeze-target.ts";
import { Duration, durationMs } from "#crds/scalars.ts";

const USAGE =
  "write: freeze KIND/NAME -n NAMESPACE [--for 1h] [--allow-reads] REASON, or unfreeze KIND/NAME -n NAMESPACE. In place of the workload, --all takes -n or -A";

const OPTIONS = {
  namespace: { type: "string", short: "n" },
  "all-namespaces": { type: "boolean", short: "A" },
  all: { type: "boolean" },
  for: { type: "string" },
  "allow-reads": { type: "boolean" },
  // These two let a command be pasted from the terminal. The reason is whatever words are left.
  reason: { type: "boolean" },
  yes: { type: "boolean", short: "y" },
} as const;

export interface FreezeCommand {
  verb: "freeze" | "unfreeze";
  target: FreezeTarget;
  /** Absent for the cluster. */
  namespace?: string;
  reason?: string;
  allowReads?: boolean;
  lastsMs?: number;
}

/** The plugin's two commands, as a person types them in chat. There is no default namespace. */
export function parseFreezeCommand(text: string): FreezeCommand {
  const { values, positionals } = parseWords(text);
  const verb = positionals.shift()?.toLowerCase();
  const { namespace, all = false } = values;
  const namesOnePlace = Boolean(namespace) !== Boolean(values["all-namespaces"]);
  if ((verb !== "freeze" && verb !== "unfreeze") || !namesOnePlace) throw new InvalidInput(USAGE);
  const target = parseTarget(all ? undefined : positionals.shift(), all, namespace);
  const reason = positionals.join(" ") || undefined;
  if (verb === "freeze" && !reason) throw new InvalidInput(`a freeze needs a reason; ${USAGE}`);
  const lastsMs = values.for === undefined ? undefined : durationMs(Duration.safeParse(values.for).data ?? "0s");
  if (lastsMs === 0) throw new InvalidInput("--for: expected a duration such as 90s, 30m or 1h30m");
  return { verb, target, namespace, reason, allowReads: values["allow-reads"], lastsMs };
}

function parseWords(text: string) {
  // A phone turns two hyphens into a dash.
  const args = text
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/^[—–](?=[a-z])/, "--"));
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new InvalidInput(`${errorMessage(error).split(". ")[0]}; ${USAGE}`);
  }
}
