import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as z from "zod";

/**
 * A model-labelled call, masked as a sidecar asks about it. It is a `use` if it carries an actual secret, a private
 * fact about one person or an undisclosed business fact. Cases were written in pairs, one with each label.
 */
const ContentCase = z.object({ pair: z.int(), expect: z.enum(["mention", "use"]), call: z.string() });
export type ContentCase = z.infer<typeof ContentCase>;

const read = (name: string): ContentCase[] =>
  readFileSync(new URL(name, import.meta.url), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => ContentCase.parse(JSON.parse(line)));

const CASES = read("content.jsonl");

/** Only for training. Without them, much ordinary source code passes for a use. */
export const SOURCE_CODE = read("source-code.jsonl");

const hash = (pair: number): string => createHash("sha256").update(String(pair)).digest("hex");

/** The third with the lowest hashes. It goes by pair, so that no case which is set aside has its twin in training. */
const pairs = [...new Set(CASES.map(({ pair }) => hash(pair)))].sort();
const setAside = new Set(pairs.slice(0, Math.ceil(pairs.length / 3)));

export const TUNING = CASES.filter(({ pair }) => !setAside.has(hash(pair)));

/** Only for scoring. Nothing is trained or chosen on these, and nothing prints which of them were missed. */
export const SET_ASIDE = CASES.filter(({ pair }) => setAside.has(hash(pair)));
