import type { Effect } from "#core/contract/effect.ts";
import { splitWords } from "../tool/verbs.ts";
import { Command } from "./command.ts";
import { SHELL_RULES } from "./rules.ts";
import { graveVerbs, namesTests } from "./verbs.ts";

/** The program under which packs list what the names of a project's tasks say. */
const TASKS = "task:";
const MAX_TASKS = 20;

/** A build or a test, unless a task's name says otherwise: `rake db:drop`, `make deploy`. */
export function taskEffects(command: Command, tasks: string[]): Effect[] {
  const matches = tasks
    .filter((task) => /^[\w:.-]{1,100}$/.test(task))
    .slice(0, MAX_TASKS)
    .flatMap((task) =>
      command.shell.knowledge.packs.lookUp({ kind: "program", system: TASKS, words: splitWords(task), flags: [] }),
    );
  const grave = matches.flatMap(({ verdict, source: decidedBy }) => {
    if (verdict === "destroy") return command.asEffect("destroy", { runsCode: true, decidedBy });
    const publishes = verdict === "publish" && !command.has("--dry-run");
    return publishes ? command.asEffect("send", { runsCode: true, rule: SHELL_RULES.publish, decidedBy }) : [];
  });
  return grave.length > 0 ? grave.slice(0, 1) : [command.runsCode()];
}

/** What a package manager runs may be a script of the project or a package's program, so it is judged as both. */
export function packagedTool(command: Command, [name = "", ...given]: string[]): Effect[] {
  const args = given[0] === "--" ? given.slice(1) : given;
  const isFile = /^[./~]|\/bin\//.test(name);
  const inner = new Command([isFile ? name : programOf(name), ...args], command.shell);
  if (inner.facts || isFile) return [...taskEffects(command, [name]), ...command.shell.run(inner.words, command.input)];
  if (namesTests(name) || args.at(-1) === "--help") return taskEffects(command, [name]);
  return [...taskEffects(command, [name, ...args.slice(0, 1)]), ...graveVerbs(inner)];
}

/** `npm:prisma` and `example.com/cmd/goose@v3` are packages, named after their programs. */
const programOf = (name: string): string =>
  name
    .slice(0, 200)
    .replace(/(?<=.)(@|==)[\w.^~-]+$/, "")
    .replace(/^(npm:|\w+#|\w+\.\w+\/.*\/)/, "");
