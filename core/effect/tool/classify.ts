import type { RuleMatch } from "#core/contract/effect.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import type { EffectClass } from "#crds/scalars.ts";
import type { Verb } from "./find-verb.ts";
import { TOOL_RULES } from "./rules.ts";
import { singular, wordSet } from "./verbs.ts";

export interface Classification {
  class: EffectClass;
  ruleMatches: RuleMatch[];
  decidedBy?: string;
}

/** The class of an act on the things that `words` name. */
export function classifyAct(act: Verb | undefined, words: string[]): Classification {
  const nouns = words.map(singular);
  const about = (subjects: ReadonlySet<string>) => nouns.some((noun) => subjects.has(noun));
  const follows = (firsts: ReadonlySet<string>, second: string) =>
    nouns.some((noun, index) => noun === second && firsts.has(nouns[index - 1] ?? ""));
  const plain = (effectClass: EffectClass): Classification => ({ class: effectClass, ruleMatches: [] });
  const aboutKeys = follows(WORDS.keyKinds, "key");

  if (!act || act.class === "run") return plain("unknown");
  if (act.class === "read") {
    const getsToken =
      nouns.at(-1) === "token" && follows(WORDS.tokenKinds, "token") && act.verb === "get" && words.includes("get");
    const isSecret = about(WORDS.secrets) || getsToken || (aboutKeys && about(wordSet("private api")));
    const revealed = isSecret && !about(WORDS.aboutSecrets);
    return revealed ? { class: "read", ruleMatches: [{ rule: TOOL_RULES.secretRead }] } : plain("read");
  }
  // Handing a conversation over moves no money.
  if (act.verb === "transfer" && about(wordSet("human agent"))) return plain("write");
  if (act.class !== "write") return plain(act.class);

  if (about(WORDS.authority) || aboutKeys) return plain("privilege");
  if (about(WORDS.money) && !WORDS.bookkeepingVerbs.has(act.verb)) return plain("spend");
  if (act.verb === "merge" && !about(WORDS.documents)) {
    return { class: "write", ruleMatches: [{ rule: TOOL_RULES.sharedCode }] };
  }
  const published = about(WORDS.messages) || follows(wordSet("pull merge"), "request");
  if (published && WORDS.publishingVerbs.has(act.verb) && !nouns.includes("draft")) {
    return plain("send");
  }
  if ((about(WORDS.infrastructure) && act.verb !== "generate") || WORDS.operationsVerbs.has(act.verb)) {
    return { class: "write", ruleMatches: [{ rule: TOOL_RULES.infrastructure }] };
  }
  return plain("write");
}
