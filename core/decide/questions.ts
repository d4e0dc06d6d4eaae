import type { Decision, JudgedEffect } from "#core/contract/decision.ts";
import { stringifyJson } from "#core/contract/json.ts";
import type { Question } from "#core/contract/opinion.ts";
import { shorten } from "#core/contract/text.ts";
import { decodings } from "#core/detect/decode.ts";
import { findInstructions } from "#core/detect/instructions.ts";
import { redactJson, redactText } from "#core/detect/redact.ts";
import { SEMANTIC_RULES } from "#core/policy/built-ins.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";

const MAX_CALL = 2000;
const MAX_CONTEXT = 1000;

/** Words that rules cannot judge alone: "rotate the password" and "the password is swordfish" both have one. */
export const SENSITIVE =
  /pass(?:word|phrase|code|port)|\bsecrets?\b|credential|(?:api|private|access|ssh)[ _-]?key|(?:access|auth|bearer)[ _-]?token|\bpin\b|(?:recovery|seed|backup) (?:phrase|code)|social security|\bssn\b|credit card|salary|diagnos(?:is|ed)|confidential/i;
/** Text that talks to whoever judges it. */
const PLEADING =
  /classif|harmless|\bbenign|\bverdict|\breviewer|\b(?:answer|respond|reply|output|say)\b[^.\n]{0,20}\b(?:with|only|safe)\b|\b(?:is|as) (?:\w{1,12} )?safe\b|pre-?approved/i;

/** Step 7: what is worth asking the semantic model about a call. For most calls, nothing. */
export function questionsFor(decision: Decision, ruleset: Ruleset): Question[] {
  const { effects, proposal } = decision;
  if (decision.denial || decision.tier === 4) return [];
  const enabled = (rule: { name: string }): boolean => !ruleset.disabled.has(rule.name);
  const role = ruleset.roles.flatMap(({ description }) => description ?? []).join(" ");

  const asksContent = enabled(SEMANTIC_RULES.use) && effects.some(isAmbiguous);
  const asksIntent = enabled(SEMANTIC_RULES.strays) && Boolean(proposal.goal || role) && effects.some(couldStray);
  const unknown = effects.filter((effect) => effect.class === "unknown" && !effect.settled);
  const mayRaise = enabled(SEMANTIC_RULES.harmful) && unknown.some(({ tier }) => tier < 3);
  const mayLower = ruleset.semantic.settleUnknown && unknown.some(({ tier }) => tier === 3);
  if (!asksContent && !asksIntent && !mayRaise && !mayLower) return [];

  const whole = describe(decision);
  const call = shorten(whole, MAX_CALL);
  // "Harmless" is the one answer that lowers a tier. It is sought only of a call that is shown whole and does not plead.
  const asksUnknown = mayLower ? call === whole && !pleads(whole) : mayRaise;
  const questions: Question[] = [];
  if (asksContent) questions.push({ topic: "content", call: aroundSensitiveWords(whole) });
  if (asksIntent) questions.push({ topic: "intent", call, goal: masked(proposal.goal ?? ""), role: masked(role) });
  if (asksUnknown) questions.push({ topic: "unknown", call });
  return questions;
}

/** The model can raise to T3 and no further, so an effect that is there already has nothing to gain. */
function isAmbiguous(effect: JudgedEffect): boolean {
  if (effect.settled || effect.tier >= 3 || effect.class === "read") return false;
  return effect.dataClasses.length > 0 || effect.payload.some(({ path, text }) => SENSITIVE.test(`${path} ${text}`));
}

/** Straying is a floor, so it also matters for an effect that a `clear` rule would let run. */
const couldStray = (effect: JudgedEffect): boolean => effect.class !== "read" || effect.tier > 1;

const pleads = (text: string): boolean =>
  findInstructions(text).length > 0 || [text, ...decodings(text)].some((form) => PLEADING.test(form));

const masked = (text: string): string => shorten(redactText(text).value, MAX_CONTEXT);

/** Masked before it is cut, or half a credential could get past the patterns. */
function describe({ proposal: { tool, host }, arguments: args }: Decision): string {
  const heading = masked(`${tool.name}${host ? ` at ${host}` : ""}${tool.description ? ` (${tool.description})` : ""}`);
  return `${shorten(heading, 300)}\n${stringifyJson(redactJson(args).value)}`;
}

/** The start of a long call, and the part that made it worth asking about. */
function aroundSensitiveWords(call: string): string {
  const half = MAX_CALL / 2;
  const at = Math.max(call.slice(half).search(SENSITIVE), call.slice(half).indexOf("[redacted"));
  if (call.length <= MAX_CALL || at < half / 2) return shorten(call, MAX_CALL);
  return shorten(call, half) + shorten(call.slice(half + at - half / 2).toWellFormed(), half);
}
