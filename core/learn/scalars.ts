import { groupBy, unique } from "#core/contract/group.ts";
import type { Json } from "#core/contract/json.ts";
import { splitWords, wordSet } from "#core/effect/tool/verbs.ts";
import { BAR } from "./evidence.ts";
import { literal, matches, withIds } from "./shapes.ts";
import { isPlain } from "./stops.ts";

/** A field whose name ends in one of these chooses what a call does, however its values look. */
const SELECTORS = wordSet(`action actions operation op method verb command cmd script code sql mode type kind status
  state event intent env environment replicas currency force`);
/** Such as `tag_user`, `viewer` or `/notes`. A mail address is none, since the rule's target says who may get mail. */
const NAME = /^[^\s@]{0,64}$/;

export const selects = (field: string): boolean => SELECTORS.has(splitWords(field).at(-1) ?? "");

/** Holds a value to those that were seen. Absent if they cannot be listed. */
export function choiceCondition(path: string, values: Json[], most: number = BAR.choices): string | undefined {
  const choices = unique(values.map((value) => JSON.stringify(value))).sort();
  return choices.length <= most && choices.every(isPlain) ? `${path} in [${choices.join(",")}]` : undefined;
}

/** Any field may name what is done, so names keep to those seen and ids to their form. Prose is free. */
export function textCondition(path: string, texts: string[]): string | undefined {
  const anyText = `type(${path}) == string`;
  if (texts.filter((text) => NAME.test(text)).length * 2 < texts.length) return anyText;
  const forms = [...groupBy(texts, (text) => withIds(text, 0))];
  const idForms = forms.filter(([, alike]) => unique(alike).length >= BAR.variants).map(([form]) => form);
  const names = forms.flatMap(([form, alike]) => (idForms.includes(form) ? [] : alike)).filter(isPlain);
  if (!areFew(names) || idForms.length > BAR.choices) return anyText;
  if (idForms.length === 0) return choiceCondition(path, names, BAR.entries);
  return matches(path, `(${[...idForms, ...unique(names).map(literal)].sort().join("|")})`);
}

/** Too few to show that any may stand there, or a vocabulary that keeps coming back. */
function areFew(names: string[]): boolean {
  const different = unique(names).length;
  return different < BAR.names || (different <= BAR.entries && different * 2 <= names.length);
}
