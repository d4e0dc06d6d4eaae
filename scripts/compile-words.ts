import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { errorMessage, parseInput } from "#core/contract/errors.ts";
import { wordList } from "#core/contract/text.ts";
import { EffectClass } from "#crds/scalars.ts";

const ROOT = join(import.meta.dirname, "..");

const Words = z.string().regex(/^[a-z\d_ ]+$/, "expected lower-case words with spaces between them");
const Lists = z.record(z.string(), Words);
const VerbClass = z.enum([...EffectClass.exclude(["unknown"]).options, "run"]);
const Verbs = z.partialRecord(VerbClass, Words).refine((table) => {
  const all = Object.values(table).flatMap(wordList);
  return new Set(all).size === all.length;
}, "a verb stands twice");
const Pattern = z.string().transform((pattern) => new RegExp(pattern).source);

const FILES = {
  lexicon: z.strictObject({
    clearVerbs: Verbs,
    nounlikeVerbs: Verbs,
    phrasalVerbs: Verbs,
    phrases: z.array(z.strictObject({ verbs: Words, objects: Words, class: VerbClass })),
    words: Lists,
    programs: z.record(z.string(), z.string()),
    argumentNames: Lists,
  }),
  "agent-tools": z.record(
    z.string(),
    z.array(
      z.strictObject({
        names: z.string(),
        class: z.literal("write").optional(),
        description: Pattern.optional(),
        arguments: z.record(z.string(), Pattern).optional(),
        anyArguments: z.boolean().optional(),
      }),
    ),
  ),
};

/** Checks the files in packs/words, and writes them as JSON for core/knowledge/lexicon.ts. */
export async function compileWords(): Promise<void> {
  for (const [name, schema] of Object.entries<z.ZodType>(FILES)) {
    const file = `packs/words/${name}.yaml`;
    try {
      const checked = parseInput(schema, parse(await readFile(join(ROOT, file), "utf8")));
      await writeFile(join(ROOT, `core/knowledge/built-in-${name}.json`), JSON.stringify(checked));
    } catch (error) {
      throw new Error(`${file}: ${errorMessage(error)}`);
    }
  }
}
