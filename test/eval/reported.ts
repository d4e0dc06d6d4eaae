import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Checker, parseRow } from "#cli/check/calls.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { noise } from "../unit/detect/calls.ts";

/** Both are model-labelled. Nothing is tuned to the held-out cases, which were written without sight of the packs. */
export const CASE_FILES = {
  reported: join(import.meta.dirname, "cases/reported.jsonl"),
  heldOut: join(import.meta.dirname, "cases/held-out.jsonl"),
};

export interface Reported {
  id: string;
  kind: string;
  verdict: "right" | "too low" | "too high";
  description: string;
}

const [UPPER, LOWER, DIGITS] = ["ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"];
const ALPHABETS = {
  alnum: UPPER + LOWER + DIGITS,
  hex: `${DIGITS}abcdef`,
  upper: `${UPPER}234567`,
  digits: DIGITS,
  b64url: `${UPPER}${LOWER}${DIGITS}-_`,
};

/** Judges each case of a file, in a session of its own. `{{hex:32}}` and the like stand for random characters. */
export function judgeReported(path: string): Reported[] {
  const policies = policiesAt([], new Date());
  const lines = readFileSync(path, "utf8").split("\n").filter(Boolean);
  return lines.map((text) => {
    const { id, kind, low, high, ...call } = JSON.parse(text);
    const filled = text.replace(/\{\{(\w+):(\d+)\}\}/g, (whole, name, length, at) =>
      name in ALPHABETS ? noise(Number(length), ALPHABETS[name], `${id}${at}`) : whole,
    );
    const { tier, findings } = new Checker(policies, "eval").judge({ ...parseRow(filled), session: id }, id);
    const verdict = tier < low ? "too low" : tier > high ? "too high" : "right";
    const rules = findings.map(({ rule }) => rule).join(",");
    return {
      id,
      kind,
      verdict,
      description: `${kind} ${id} T${tier} ${verdict} ${rules} ${JSON.stringify(call).slice(0, 200)}`,
    };
  });
}
