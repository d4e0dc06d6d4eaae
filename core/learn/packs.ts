import { groupBy } from "#core/contract/group.ts";
import { findUntaught } from "#core/decide/untaught.ts";
import { packProblems } from "#core/policy/pack-problems.ts";
import type { Pack } from "#crds/pack.ts";
import { learnedName } from "./clear.ts";
import { BAR, callEvidence, countCalls, type Drafted } from "./evidence.ts";
import type { Stop } from "./stops.ts";

/** In a pack's pattern, these characters alone stand only for themselves. */
const PLAIN_COMMAND = /^[a-z][a-z0-9_-]*( [a-z][a-z0-9_:-]*)+$/;
const MAX_PACKS = 50;

/**
 * A pack replaces the classifier's reading, so it names only whole commands of unknown programs, with no further word
 * and no flag. Whatever varies gets a `clear` rule instead, under which the classifier still notices destruction.
 */
export function draftPacks(stops: Stop[]): Drafted<Pack>[] {
  const unknown = stops.filter(({ effect, proposal }) => findUntaught(effect, proposal)?.kind === "program");
  const commands = [...groupBy(unknown, ({ effect }) => effect.text)].filter(
    ([text, alike]) => PLAIN_COMMAND.test(text) && countCalls(alike.map(({ replay }) => replay)) >= BAR.calls,
  );
  return [...groupBy(commands, ([text]) => text.split(" ")[0] ?? "")]
    .map(([name, own]): Drafted<Pack> => {
      const patterns = own.map(([text]) => [`${text.slice(name.length + 1)} !-* $`, "write"]);
      return {
        value: { name: learnedName(name, name), programs: [{ name, commands: Object.fromEntries(patterns) }] },
        evidence: own.map(([text, alike]) => `${text}: ${callEvidence(alike.map(({ replay }) => replay))}`),
      };
    })
    .filter(({ value }) => packProblems([value]).length === 0)
    .slice(0, MAX_PACKS);
}
