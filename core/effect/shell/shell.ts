import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { Command } from "./command.ts";
import { ScriptWalker } from "./walk.ts";

export { SHELL_RULES } from "./rules.ts";

export const MAX_COMMAND_LENGTH = 1_000_000;

/** The effects of a command line or a script, one for each part and at least one. Throws `InvalidInput`. */
export function shellEffects(command: string, knowledge: Knowledge): Effect[] {
  if (command.length > MAX_COMMAND_LENGTH) {
    throw new InvalidInput(`the command is over ${MAX_COMMAND_LENGTH} characters long`);
  }
  const walk = new ScriptWalker(knowledge);
  const effects = walk.script(command);
  return effects.length > 0 ? effects : [new Command([command], walk).asEffect("read")];
}
