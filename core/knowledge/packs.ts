import { recently } from "#core/contract/memo.ts";
import { wordList } from "#core/contract/text.ts";
import { type Pack, Runner } from "#crds/pack.ts";
import compiled from "./built-in-packs.json" with { type: "json" };
import type { Operation } from "./operation.ts";
import { type Entry, PackIndex } from "./pack-index.ts";
import { countTerms, matchPattern, narrowChoices } from "./pattern.ts";

/** The build checks the files in packs/ against the schema, and compiles them into one. */
export const BUILT_IN_PACKS = compiled as Pack[];

const builtIn = new PackIndex(BUILT_IN_PACKS);

export interface Match extends Entry {
  /** How many of the operation's words the entry took up. */
  end: number;
}

/** All that the packs say about a program itself. */
export interface ProgramFacts {
  /** Its own name, then that of the program which it is like, and so on. */
  names: string[];
  /** Its options that take a value. */
  options: string;
  /** Its options with which it changes nothing. */
  inert: string[];
  overHttp: boolean;
  /** Whether it has a `class`, which leaves its verbs no say. */
  hasClass: boolean;
  /** Whether its first operand starts another command, whose options are not its own. */
  isWrapper: boolean;
}

export const isRunner = (verdict: string): verdict is Runner => (Runner.options as string[]).includes(verdict);

/** The built-in packs under those of some policies. */
export class Packs {
  readonly #taught: PackIndex[];

  constructor(taught: PackIndex[] = []) {
    this.#taught = taught;
  }

  /** The policies' packs, and then the built-in ones. */
  get all(): Pack[] {
    return [...this.#taught, builtIn].flatMap(({ packs }) => packs);
  }

  /**
   * The entries that decide an operation, and none where the packs do not know it. Policies come before the built-in
   * packs. Where several entries decide, the operation has the effects of each, so the strictest wins.
   */
  lookUp(operation: Operation): Match[] {
    const taught = this.lookUpTaught(operation);
    return taught.length > 0 ? taught : this.#search(builtIn, operation);
  }

  /** What the policies alone say of an operation. */
  lookUpTaught(operation: Operation): Match[] {
    return this.#taught.flatMap((index) => this.#search(index, operation));
  }

  readonly program = recently((name): ProgramFacts | undefined => {
    const indexes = [...this.#taught, builtIn];
    const specs = (one: string) => indexes.flatMap((index) => index.programs(one));
    if (specs(name).length === 0) return undefined;
    // A set's loop visits what is added during it, once.
    const names = new Set([name]);
    for (const one of names) for (const { like } of specs(one)) if (like) names.add(like);
    const all = [...names].flatMap(specs);
    const verdict = all.find((spec) => spec.class)?.class;
    return {
      names: [...names],
      options: all.flatMap(({ options }) => options ?? []).join(" "),
      inert: all.flatMap(({ inert = "" }) => wordList(inert)),
      overHttp: all.find(({ overHttp }) => overHttp !== undefined)?.overHttp ?? false,
      hasClass: verdict !== undefined,
      isWrapper: verdict === "run",
    };
  });

  #search(index: PackIndex, operation: Operation): Match[] {
    const { kind, system } = operation;
    if (kind === "route") return deciding(index.routes(system, operation.words[0] ?? ""), operation);
    if (kind === "action") return deciding(index.actions(system), operation);
    if (kind === "function") return deciding(index.functions(system), operation);
    const names = this.program(system)?.names ?? [];
    const commands = names.flatMap((name) => index.commands(name));
    const found = deciding(commands, operation);
    if (found.length > 0) return found;
    const defaults = names.map((name) => index.defaults(name)).find((entries) => entries.length > 0);
    return deciding(defaults ?? [], operation);
  }
}

/** The matches with the most terms. What a runner is given is judged whatever else matches. */
function deciding(entries: Entry[], operation: Operation): Match[] {
  const matches = entries.flatMap((entry) => {
    const end = matchPattern(entry.pattern, operation);
    return end === undefined ? [] : { ...entry, end, source: narrowChoices(entry.source, operation) };
  });
  const plain = matches.filter(({ verdict }) => !isRunner(verdict));
  const most = Math.max(...plain.map(({ pattern }) => countTerms(pattern)));
  const best = plain.filter(({ pattern }) => countTerms(pattern) === most);
  const distinct = best.filter((match, at) => best.findIndex(({ verdict }) => verdict === match.verdict) === at);
  return [...distinct, ...matches.filter(({ verdict }) => isRunner(verdict))];
}
