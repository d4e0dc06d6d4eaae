import type { Effect } from "#core/contract/effect.ts";
import type { Command } from "../command.ts";
import { FILE_PROGRAMS } from "./files.ts";
import { FINDERS } from "./find.ts";
import { INTERPRETERS } from "./interpreters.ts";

const PROGRAMS = new Map(Object.entries({ ...FILE_PROGRAMS, ...FINDERS, ...INTERPRETERS }));

export function commandEffects(command: Command): Effect[] {
  return PROGRAMS.get(command.program)?.(command) ?? [command.act("unknown")];
}
