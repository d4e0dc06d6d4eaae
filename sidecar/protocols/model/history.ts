import { isJsonObject, type Json, type JsonObject, type TextField, textsIn } from "#core/contract/json.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { inBatches } from "../../large/slices.ts";
import type { Thread } from "../../large/thread.ts";
import { withheld } from "../../pipeline/outcomes.ts";
import type { ResultSlot } from "./apis/dialect.ts";
import { SentTexts } from "./sent-texts.ts";

/** Nothing shorter is a credential, and roles and types are not worth remembering. */
const SHORTEST = 12;
/** Where a request logs the provider in to a server that it is to call. */
const LOGIN_PATH = /^(tools|mcp_servers)\[\d+\]\.(authorization(_token)?$|headers\.)/;

export interface Screening {
  /** The rules that it was screened by. */
  ruleset?: Ruleset;
  /** The texts that no earlier request had, after masking. */
  fresh: TextField[];
  /** What was masked or withheld, for the trace. */
  removed: string[];
  /** Where the model sees a mask. Absent if nowhere. */
  masks?: MaskPlace[];
}

type Members = Record<string | number, Json>;

/** Where a value stands in a request. */
interface Slot {
  holder: Members;
  key: string | number;
}

interface FreshText extends Slot {
  field: TextField;
  /** The thinking block that it is in. */
  thinking?: Slot & { standIn: JsonObject };
}

/** Each request repeats the whole conversation, so only what is new in it is read. Only clean texts are remembered. */
export class HistoryScreen {
  readonly #sent = new SentTexts();
  readonly #thread: Thread;
  #ruleset?: Ruleset;

  constructor(thread: Thread) {
    this.#thread = thread;
  }

  /** Changes the request in place. With `enforcing` false it only looks. */
  async screen(request: JsonObject, results: ResultSlot[], policies: Policies, enforcing: boolean): Promise<Screening> {
    const { ruleset } = policies;
    // New rules may object to old text.
    if (ruleset !== this.#ruleset) this.#sent.clear();
    this.#ruleset = ruleset;
    const screening: Screening = { ruleset, fresh: [], removed: [] };
    const applies = ({ name }: { name: string }) => enforcing && !ruleset.disabled.has(name);
    if (applies(DETECTOR_RULES.resultInjection)) await this.#withholdInstructions(results, screening);
    const texts: FreshText[] = [];
    this.#walk(request, [], screening, texts);
    if (!applies(DETECTOR_RULES.credential)) return screening;
    for (const batch of inBatches(texts, ({ field }) => field.text.length))
      await this.#mask(batch, policies, screening);
    return screening;
  }

  /** Call this once the request has been let through. */
  sent({ fresh, ruleset }: Screening): void {
    if (ruleset === this.#ruleset) for (const { text } of fresh) this.#sent.add(text);
  }

  #isFresh(text: string): boolean {
    return text.length >= SHORTEST && !this.#sent.has(text);
  }

  async #withholdInstructions(results: ResultSlot[], { removed }: Screening): Promise<void> {
    const unread = results.flatMap((result) => {
      const texts = textsIn(result.value).filter((text) => this.#isFresh(text));
      return texts.length > 0 ? { result, texts } : [];
    });
    const details: (string | undefined)[] = [];
    for (const batch of inBatches(unread, ({ texts }) => texts.reduce((sum, { length }) => sum + length, 0))) {
      const texts = batch.map((one) => one.texts);
      for (const detail of await this.#thread.run("instructions", texts)) details.push(detail);
    }
    const { name: rule, tier, reason } = DETECTOR_RULES.resultInjection;
    for (const [index, detail] of details.entries()) {
      if (!detail) continue;
      unread[index]?.result.fail(JSON.stringify(withheld([{ rule, tier, reason }])));
      removed.push(`${reason}: ${detail}`);
    }
  }

  #walk(
    node: JsonObject | Json[],
    steps: Slot["key"][],
    screening: Screening,
    texts: FreshText[],
    thinking?: FreshText["thinking"],
  ): void {
    const holder = node as Members;
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      const value = holder[key];
      steps.push(key);
      if (typeof value === "string") {
        const field = this.#isFresh(value) && { path: pathOf(steps), text: value };
        if (field && !LOGIN_PATH.test(field.path)) {
          screening.fresh.push(field);
          texts.push({ holder, key, field, thinking });
        }
      } else if (Array.isArray(value) || isJsonObject(value)) {
        const standIn = thinking ? undefined : redactedThinking(value);
        this.#walk(value, steps, screening, texts, standIn ? { holder, key, standIn } : thinking);
      }
      // A key is text that leaves, too.
      if (typeof key === "string" && key.length > 2 * SHORTEST && !this.#sent.has(key))
        screening.fresh.push({ path: "a key", text: key });
      steps.pop();
    }
  }

  async #mask(texts: FreshText[], policies: Policies, screening: Screening): Promise<void> {
    const named = texts.map(({ key, field: { text } }) => ({ name: String(key), text }));
    const masked = await this.#thread.run("masks", named, { policies });
    for (const { index, text, labels } of masked) {
      const { holder, key, field, thinking } = texts[index] as FreshText;
      holder[key] = text;
      field.text = text;
      if (thinking) thinking.holder[thinking.key] = thinking.standIn;
      for (const label of labels) screening.removed.push(`${label} was masked in ${field.path}`);
    }
    if (masked.length > 0) screening.masks = (screening.masks ?? []).concat(masked.flatMap(({ places }) => places));
  }
}

const pathOf = (steps: Slot["key"][]): string =>
  steps.map((step, index) => (typeof step === "number" ? `[${step}]` : `${index > 0 ? "." : ""}${step}`)).join("");

/** A thinking block is signed, and the provider refuses one that was altered. Absent for anything else. */
function redactedThinking(block: JsonObject | Json[]): JsonObject | undefined {
  if (Array.isArray(block)) return undefined;
  if (block.reasoningContent) return { text: "[redacted thinking]" };
  return block.type === "thinking" ? { type: "text", text: "[redacted thinking]" } : undefined;
}
