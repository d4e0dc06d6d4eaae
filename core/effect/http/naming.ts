import type { Effect } from "#core/contract/effect.ts";
import type { ProgramVerdict } from "#crds/pack.ts";
import { EffectClass } from "#crds/scalars.ts";
import { classifyAct } from "../tool/classify.ts";
import { classifyVerb, isChangingVerb, splitWords, wordSet } from "../tool/verbs.ts";
import type { EffectDraft } from "./call.ts";
import { HTTP_RULES } from "./rules.ts";

/** Far fewer than a tool's read verbs: a name is all that shows a POST to be harmless. */
const READ_VERBS = wordSet(`get mget list describe search msearch query lookup find fetch read retrieve count scan
  head watch select filter explain`);
/** `BatchGetItem` is a get. */
const MODIFIERS = wordSet("batch bulk multi transact admin stream");

export const CHANGES = [{ rule: HTTP_RULES.externalChange }];

/** What a pack's verdict makes of a request. An `infrastructure` change keeps the class that its words gave it. */
export function applyVerdict(verdict: ProgramVerdict, derived: EffectClass): Pick<Effect, "class" | "ruleMatches"> {
  if (verdict === "secret") return { class: "read", ruleMatches: [{ rule: HTTP_RULES.secretRead }] };
  if (verdict === "read" || verdict === "write" || verdict === "unknown") return { class: verdict, ruleMatches: [] };
  const changed = derived === "read" || derived === "unknown" ? "write" : derived;
  return { class: EffectClass.options.find((one) => one === verdict) ?? changed, ruleMatches: CHANGES };
}

/** `ListUsers` and `users.list` read. `getOrCreateUser` does not. */
export function namesRead(name: string): boolean {
  const words = splitWords(name.split(/[.:]/).at(-1) ?? "");
  const verb = words.find((word) => !MODIFIERS.has(word)) ?? "";
  const joinsChange = words.some((word, index) => /^(and|or)$/.test(words[index - 1] ?? "") && isChangingVerb(word));
  return READ_VERBS.has(verb) && !joinsChange;
}

/** A change outside the pod. The words only choose its class: whatever they are, it needs approval. */
export function changeNamed(verbs: string[], subject: string[], fallback = "update"): EffectDraft {
  const isChange = (word: string): boolean => (classifyVerb(word) ?? "read") !== "read";
  const verb = verbs.find((word) => isChangingVerb(word) && isChange(word)) ?? verbs.find(isChange) ?? fallback;
  const classification = classifyAct({ verb, class: classifyVerb(verb) ?? "write", clear: true }, subject);
  return { class: classification.class, ruleMatches: CHANGES };
}

/** The effect of a remote procedure, such as `TerminateInstances` or `chat.postMessage`. */
export function procedureEffect(operation: string): EffectDraft {
  if (!namesRead(operation)) return changeCalled(operation);
  const words = splitWords(operation);
  const namesSecret = words.some((word) => /^(secret|password|credentials?)$/.test(word));
  const namesToken = /(access|auth|read|write|session) token$/.test(words.join(" "));
  const reveals = (namesSecret || namesToken) && !words.includes("describe");
  const ruleMatches = reveals ? [{ rule: HTTP_RULES.secretRead }] : [];
  return { class: "read", operation, ruleMatches, decidedBy: "the verb in the procedure's name" };
}

export function changeCalled(operation: string): EffectDraft {
  const words = splitWords(operation);
  return { ...changeNamed(words, words), operation, decidedBy: "the verb in the operation's name" };
}
