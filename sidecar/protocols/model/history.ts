import { isJsonObject, type Json, type JsonObject, type TextField, textFields } from "#core/contract/json.ts";
import { isCertain, secretsUnder } from "#core/detect/credentials.ts";
import { instructionsIn } from "#core/detect/instructions.ts";
import { type MaskPlace, maskCredentials } from "#core/detect/masks.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { withheld } from "../../pipeline/outcomes.ts";
import type { ResultSlot } from "./apis/dialect.ts";
import { SentTexts } from "./sent-texts.ts";

/** Nothing shorter is a credential, and roles and types are not worth remembering. */
const SHORTEST = 12;
/** Where a request logs the provider in to a server that it is to call. */
const LOGIN_PATH = /^(tools|mcp_servers)\[\d+\]\.(authorization(_token)?$|headers\.)/;

export interface Screening {
  /** The texts that no earlier request had, after masking. */
  fresh: TextField[];
  /** What was masked or withheld, for the trace. */
  removed: string[];
  /** Where the model sees a mask. Absent if nowhere. */
  masks?: MaskPlace[];
}

/** Each request repeats the whole conversation, so only what is new in it is read. Only clean texts are remembered. */
export class HistoryScreen {
  readonly #sent = new SentTexts();
  #ruleset?: Ruleset;

  /** Changes the request in place. With `enforcing` false it only looks. */
  screen(request: JsonObject, results: ResultSlot[], ruleset: Ruleset, enforcing: boolean): Screening {
    // New rules may object to old text.
    if (ruleset !== this.#ruleset) this.#sent.clear();
    this.#ruleset = ruleset;
    const screening: Screening = { fresh: [], removed: [] };
    const applies = ({ name }: { name: string }) => enforcing && !ruleset.disabled.has(name);
    if (applies(DETECTOR_RULES.resultInjection))
      for (const result of results) this.#withholdInstructions(result, screening);
    this.#walk(request, [], screening, applies(DETECTOR_RULES.credential));
    return screening;
  }

  /** Call this once the request has been let through. */
  sent({ fresh }: Screening): void {
    for (const { text } of fresh) this.#sent.add(text);
  }

  #withholdInstructions({ value, fail }: ResultSlot, { removed }: Screening): void {
    const texts = typeof value === "string" ? [value] : textFields(value).map(({ text }) => text);
    const detail = texts
      .map((text) => (text.length < SHORTEST || this.#sent.has(text) ? undefined : instructionsIn(text)))
      .find(Boolean);
    if (!detail) return;
    const { name: rule, tier, reason } = DETECTOR_RULES.resultInjection;
    fail(JSON.stringify(withheld([{ rule, tier, reason }])));
    removed.push(`${reason}: ${detail}`);
  }

  #walk(node: JsonObject | Json[], steps: (string | number)[], screening: Screening, masks: boolean): void {
    const members = node as Record<string | number, Json>;
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      const value = members[key];
      steps.push(key);
      if (typeof value === "string") {
        if (value.length >= SHORTEST && !this.#sent.has(value))
          members[key] = this.#read(value, steps, screening, masks);
      } else if (Array.isArray(value) || isJsonObject(value)) {
        const before = screening.removed.length;
        this.#walk(value, steps, screening, masks);
        // A thinking block is signed, and the provider refuses one that was altered.
        if (screening.removed.length > before && isJsonObject(value) && value.type === "thinking")
          members[key] = { type: "text", text: "[redacted thinking]" };
        if (screening.removed.length > before && isJsonObject(value) && value.reasoningContent)
          members[key] = { text: "[redacted thinking]" };
      }
      // A key is text that leaves, too.
      if (typeof key === "string" && key.length > 2 * SHORTEST && !this.#sent.has(key))
        screening.fresh.push({ path: "a key", text: key });
      steps.pop();
    }
  }

  #read(given: string, steps: (string | number)[], screening: Screening, masks: boolean): string {
    const path = steps
      .map((step, index) => (typeof step === "number" ? `[${step}]` : `${index > 0 ? "." : ""}${step}`))
      .join("");
    if (LOGIN_PATH.test(path)) return given;
    const name = String(steps.at(-1));
    const secrets = masks ? secretsUnder(name, given, this.#ruleset?.formats).filter(isCertain) : [];
    const { text, places } = maskCredentials(given, secrets, name);
    if (places.length > 0) screening.masks = (screening.masks ?? []).concat(places);
    for (const { label } of secrets) screening.removed.push(`${label} was masked in ${path}`);
    screening.fresh.push({ path, text });
    return text;
  }
}
