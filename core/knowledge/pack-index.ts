import { matchesGlob, matchesHost } from "#core/contract/match.ts";
import { recently, remembered } from "#core/contract/memo.ts";
import { wordList } from "#core/contract/text.ts";
import type { Pack, PackProgram, PackRoute, ProgramVerdict } from "#crds/pack.ts";
import { indexFunctions } from "./function-index.ts";
import { commandPattern, EVERYTHING, type Pattern, routePattern } from "./pattern.ts";

/** One thing that a pack knows. */
export interface Entry {
  verdict: ProgramVerdict;
  pattern: Pattern;
  /** For a person: `the built-in pack git, entry "git reset --hard"`. */
  source: string;
  /** The policy that holds the pack, as namespace/name. Absent for a built-in one. */
  policy?: string;
  route?: PackRoute;
}

export interface IndexedProgram extends PackProgram {
  pack: string;
}

/** The packs of one policy, or the built-in ones, by what they are about. A pattern is compiled when first needed. */
export class PackIndex {
  readonly packs: Pack[];
  readonly #policy: string | undefined;
  readonly #programs = new Map<string, IndexedProgram[]>();

  constructor(packs: Pack[], policy?: string) {
    this.packs = packs;
    this.#policy = policy;
    for (const { name: pack, programs = [] } of packs) {
      for (const program of programs.map((one) => ({ ...one, pack }))) {
        for (const name of wordList(program.name)) this.#programs.set(name, [...this.programs(name), program]);
      }
    }
  }

  programs(name: string): IndexedProgram[] {
    return this.#programs.get(name) ?? [];
  }

  commands(name: string): Entry[] {
    return this.programs(name).flatMap((program) =>
      this.#patterns(program).map(({ text, verdict, pattern }) =>
        this.#entry(program.pack, `${name} ${text}`, verdict, pattern),
      ),
    );
  }

  /** What a program does where none of its commands matches. */
  defaults(name: string): Entry[] {
    return this.programs(name).flatMap(({ pack, class: verdict }) => (verdict ? this.#entry(pack, name, verdict) : []));
  }

  /** Every request is looked up, so the routes for other methods are left out beforehand. */
  routes(host: string, method: string): Entry[] {
    return this.#routes(host).filter(({ route }) => route?.method?.includes(method) ?? true);
  }

  readonly #routes = recently((host): Entry[] =>
    this.packs.flatMap(({ name: pack, routes = [] }) =>
      routes.flatMap((route) => {
        const place = wordList(route.host).find((pattern) => namesOf(host).some((one) => matchesHost(pattern, one)));
        return (place ? this.#paths(route) : []).map(({ path, pattern }) => ({
          ...this.#entry(pack, `${route.method ?? "*"} ${place}${path}`, route.class, pattern),
          route,
        }));
      }),
    ),
  );

  readonly functions = recently((name): Entry[] =>
    this.#functions(this.packs)(name.toLowerCase()).map(({ pack, text, verdict, pattern }) =>
      this.#entry(pack, text.includes(":") ? text : `${text}()`, verdict, pattern),
    ),
  );

  readonly #functions = remembered(indexFunctions);

  /** An entry that spells the name out comes before one with a wildcard. */
  readonly actions = recently((name): Entry[] => {
    const found = this.packs.flatMap(({ name: pack, actions = [] }) =>
      actions.flatMap((known) =>
        wordList(known.name)
          .filter((glob) => matchesGlob(glob.toLowerCase(), name.toLowerCase()))
          .map((glob) => ({ isExact: !glob.includes("*"), entry: this.#entry(pack, glob, known.class) })),
      ),
    );
    const exact = found.filter(({ isExact }) => isExact);
    return (exact.length > 0 ? exact : found).map(({ entry }) => entry);
  });

  readonly #paths = remembered((route: PackRoute) =>
    wordList(route.path).map((path) => ({ path, pattern: routePattern(route, path) })),
  );

  readonly #patterns = remembered(({ commands = {} }: PackProgram) =>
    Object.entries(commands).map(([text, verdict]) => ({ text, verdict, pattern: commandPattern(text) })),
  );

  #entry(pack: string, text: string, verdict: ProgramVerdict, pattern = EVERYTHING): Entry {
    const policy = this.#policy;
    const owner = policy ? `the pack ${pack} of ${policy}` : `the built-in pack ${pack}`;
    return { verdict, pattern, policy, source: `${owner}, entry "${text}": ${verdict}` };
  }
}

/** A Service has a short name and a full one. */
const namesOf = (host: string): string[] => [host, host.replace(/\.svc\.cluster\.local$/, ".svc")];
