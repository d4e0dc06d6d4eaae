import type { Decision } from "#core/contract/decision.ts";
import { type Json, startOfJson } from "#core/contract/json.ts";
import { recently, remembered } from "#core/contract/memo.ts";
import { BUILT_IN_FORMATS, type Formats } from "#core/detect/formats.ts";
import { isPlaceholder } from "#core/detect/placeholder.ts";
import {
  type Redacted,
  type Removal,
  redactedFormats,
  redactJson,
  redactText,
  type SensitiveSpan,
} from "#core/detect/redact.ts";
import { isOutOfSight } from "./fit.ts";
import { otherReadings } from "./other-readings.ts";

/** As many as a record lists. */
export const MAX_REDACTIONS = 20;
const MAX_VALUES = 256;
const SHORTEST_VALUE = 3;
/** Far more than is ever kept of a line or of the arguments. */
const SEARCHED = 16_384;

/** Hosts, tool names and summaries recur, and nearly all have nothing to remove. */
const cleanUnder = remembered((_: Formats) => recently((text) => redactText(text).value === text));
const isClean = (text: string): boolean => cleanUnder(currentFormats())(text);
const currentFormats = (): Formats => redactedFormats() ?? BUILT_IN_FORMATS;

/** A call's record, its notes and its result each take a mask, and its arguments are read for only the first. */
type Memory = { hidden?: Removal[] };
const memoryUnder = remembered((_: Formats) => remembered((_: Decision): Memory => ({})));

/**
 * Redacts one call, and the texts about it. A target or a result may repeat a password without the `--password` that
 * gave it away, so what was removed from the arguments is removed from those too.
 */
export class Mask {
  /** An approver must see who receives a message, although an address is personal data. */
  readonly recipients: string[];
  readonly #decision: Decision;
  readonly #memory: Memory;
  #shown?: Redacted<Json>;

  constructor(decision: Decision, otherRecipients: string[] = []) {
    const targets = decision.effects.filter((effect) => effect.class === "send").map((effect) => effect.target);
    this.recipients = [...targets, ...otherRecipients];
    this.#decision = decision;
    this.#memory = otherRecipients.length > 0 ? {} : memoryUnder(currentFormats())(decision);
  }

  /** For a decision whose `hidden` values were worked out on another thread. Its `text` reads no argument. */
  static knowing(decision: Decision, hidden: Removal[]): Mask {
    const mask = new Mask(decision);
    mask.#memory.hidden = hidden;
    return mask;
  }

  get arguments(): Redacted<Json> {
    return redactJson(this.#decision.arguments, this.recipients);
  }

  /** The arguments as far as a record can hold them. What a long list has past that is null, and was not read. */
  get shown(): Redacted<Json> {
    this.#shown ??= this.#redactShown(this.#decision.arguments);
    return this.#shown;
  }

  text(text: string): string {
    const echoes = this.hidden.length > 0 ? this.#echoesIn(text) : [];
    return echoes.length === 0 && isClean(text) ? text : redactText(text, this.recipients, echoes).value;
  }

  /** The removed values themselves, which must go no further than the sidecar. */
  get hidden(): Removal[] {
    this.#memory.hidden ??= [
      this.shown,
      // Another reading's arguments are never shown, but its targets and findings quote them.
      ...otherReadings(this.#decision.proposal).map((other) => this.#redactShown(other.arguments ?? {})),
    ].flatMap((redacted) => hiddenValues(redacted, this.shown.value));
    return this.#memory.hidden;
  }

  #redactShown(args: Json): Redacted<Json> {
    return redactJson(
      args,
      this.recipients,
      (items, index, { removals, redactions }) =>
        removals.length >= MAX_VALUES && redactions.length > MAX_REDACTIONS && isOutOfSight(items, index),
    );
  }

  #echoesIn(text: string): SensitiveSpan[] {
    const folded = foldCase(text.slice(0, SEARCHED));
    const echoes: SensitiveSpan[] = [];
    for (const { value, class: kind } of this.hidden) {
      for (let start = folded.indexOf(value); start !== -1; start = folded.indexOf(value, start + value.length))
        echoes.push({ start, end: start + value.length, class: kind });
    }
    return echoes;
  }
}

/** What the arguments still show elsewhere is no secret, so an agent cannot hide its target by calling it one. */
function hiddenValues({ value: rest, removals }: Redacted<Json>, shown: Json): Removal[] {
  if (removals.length === 0) return [];
  const visible = [...new Set([shown, rest])].map((json) => foldCase(startOfJson(json, SEARCHED))).join("\n");
  return removals
    .slice(0, MAX_VALUES)
    .filter(({ value }) => value.length >= SHORTEST_VALUE && value.length <= SEARCHED && !isPlaceholder(value))
    .map((removal) => ({ ...removal, value: foldCase(removal.value) }))
    .filter(({ value }) => !visible.includes(value));
}

/** Targets are often in lower case. Only ASCII is folded, so that positions hold. */
const foldCase = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
