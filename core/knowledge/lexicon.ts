import { wordList } from "#core/contract/text.ts";
import type { EffectClass } from "#crds/scalars.ts";
import agents from "./built-in-agent-tools.json" with { type: "json" };
import compiled from "./built-in-lexicon.json" with { type: "json" };

// The build checks the files in packs/words, which say what each list is for.

/** `run` is not a class: it says that the tool's argument, such as a command or a query, decides the effect. */
export type VerbClass = Exclude<EffectClass, "unknown"> | "run";

export interface AgentTools {
  agent: string;
  names: string[];
  class: "read" | "write";
  description?: RegExp;
  allowed: Map<string, RegExp>;
  anyArguments: boolean;
}

interface ListedTools {
  names: string;
  class?: string;
  description?: string;
  arguments?: Record<string, string | undefined>;
  anyArguments?: boolean;
}

function sets<Name extends string>(lists: Record<Name, string>): Record<Name, ReadonlySet<string>> {
  const entries = Object.entries<string>(lists).map(([name, words]) => [name, new Set(wordList(words))]);
  return Object.fromEntries(entries);
}

function classes(lists: Partial<Record<VerbClass, string>>): ReadonlyMap<string, VerbClass> {
  return new Map(
    Object.entries(lists).flatMap(([name, words]) => wordList(words).map((word) => [word, name as VerbClass] as const)),
  );
}

function agentTools(agent: string, listed: ListedTools): AgentTools {
  return {
    agent,
    names: wordList(listed.names),
    class: listed.class === "write" ? "write" : "read",
    description: listed.description === undefined ? undefined : new RegExp(listed.description),
    allowed: new Map(Object.entries(listed.arguments ?? {}).map(([name, pattern = ""]) => [name, new RegExp(pattern)])),
    anyArguments: listed.anyArguments ?? false,
  };
}

export const WORDS = sets(compiled.words);

export const LEXICON = {
  clearVerbs: classes(compiled.clearVerbs),
  nounlikeVerbs: classes(compiled.nounlikeVerbs),
  phrasalVerbs: classes(compiled.phrasalVerbs),
  phrases: compiled.phrases.map(({ class: name, ...lists }) => ({ ...sets(lists), class: name as VerbClass })),
  programs: new Map(Object.entries(compiled.programs)),
  arguments: sets(compiled.argumentNames),
  agentTools: Object.entries(agents).flatMap(([agent, list]) => list.map((listed) => agentTools(agent, listed))),
};
