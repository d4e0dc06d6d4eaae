import { isCertain, secretsUnder } from "#core/detect/credentials.ts";
import { instructionsIn } from "#core/detect/instructions.ts";
import { type MaskPlace, maskCredentials } from "#core/detect/masks.ts";
import type { Policies } from "#core/policy/policies.ts";

/** The costly half of screening a history, which may run on the worker. */

/** For the texts of each result, the first instruction in them. */
export const findInstructions = (results: string[][]): (string | undefined)[] =>
  results.map((texts) => texts.map((text) => instructionsIn(text)).find(Boolean));

interface Masked {
  index: number;
  text: string;
  places: MaskPlace[];
  labels: string[];
}

/** Only the texts that hold a credential. `name` is the key that a text stands under. */
export const maskTexts = (texts: { name: string; text: string }[], { ruleset }: Policies): Masked[] =>
  texts.flatMap(({ name, text }, index) => {
    const secrets = secretsUnder(name, text, ruleset.formats).filter(isCertain);
    if (secrets.length === 0) return [];
    return { index, ...maskCredentials(text, secrets, name), labels: secrets.map(({ label }) => label) };
  });
