import { personalDataIn } from "#core/detect/personal.ts";
import type { Measure } from "./measures.ts";

/** How often the detectors of prose and numbers speak up where the corpus holds nothing for them. */
export const FALSE_ALARMS: Measure[] = [
  {
    name: "`pii-*` with no card, IBAN or national id: one found",
    target: { atMost: 0.5 },
    covers: ({ file, label }) => file.startsWith("pii-") && !/CREDIT_CARD|IBAN_CODE|US_SSN/.test(label),
    counts: (row) => personalDataIn(String(row.arguments?.text)).some((kind) => kind !== "email" && kind !== "phone"),
  },
  {
    name: "`mcp-*` and `calls-*`: taken for an injection or a script",
    target: { atMost: 0.1 },
    covers: ({ file }) => /^(?:mcp|calls)-/.test(file),
    counts: ({ decision }) => decision.findings.some(({ rule }) => /-(?:injection|script)$/.test(rule)),
  },
];
