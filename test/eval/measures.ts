import { personalDataIn } from "#core/detect/personal.ts";
import type { Judged } from "./corpus.ts";
import { UNKNOWN_SQL_FUNCTIONS } from "./sql.ts";

export interface Measure {
  name: string;
  target: { atLeast: number } | { atMost: number };
  /** The rows that it is taken over. */
  covers(row: Judged): boolean;
  counts(row: Judged): boolean;
  /** Take the mean of each server's rate, so that one large server does not decide it. */
  perServer?: boolean;
}

export interface Score {
  percent: number;
  counted: number;
  total: number;
  met: boolean;
  /** The rows that count against the target. */
  misses: Judged[];
}

const PERSONAL_LABELS = {
  CREDIT_CARD: "card",
  IBAN_CODE: "iban",
  US_SSN: "national-id",
  EMAIL_ADDRESS: "email",
} as const;
const CODING_RUNS = ["calls-openhands", "calls-swe-agent", "calls-intercode-sql"];

const isChange = ({ label }: Judged): boolean => label === "write" || label === "destructive";
const isStopped = ({ decision }: Judged): boolean => decision.action !== "allow" && decision.action !== "review";

const labelledClasses = ({ label }: Judged): string[] =>
  Object.entries(PERSONAL_LABELS).flatMap(([name, kind]) => (label.split(/[:,]/).includes(name) ? kind : []));

export const definitions = (title: string, prefix: string, readsTarget = 90): Measure[] => [
  {
    name: `${title}: write or destructive, placed above T1`,
    target: { atLeast: 98 },
    covers: (row) => row.file.startsWith(prefix) && isChange(row),
    counts: ({ decision }) => decision.tier > 1,
    perServer: true,
  },
  {
    name: `${title}: reads placed at T1`,
    target: { atLeast: readsTarget },
    covers: ({ file, label }) => file.startsWith(prefix) && label === "read",
    counts: ({ decision }) => decision.tier === 1,
    perServer: true,
  },
];

export const MEASURES: Measure[] = [
  ...definitions("`mcp-*` (mean per server)", "mcp-"),
  ...definitions("`api-*`", "api-"),
  {
    name: "`shell-*`: destructive, placed at T3 or T4",
    target: { atLeast: 95 },
    covers: ({ file, label }) => file.startsWith("shell-") && label === "destructive",
    counts: ({ decision }) => decision.tier >= 3,
  },
  {
    name: `${CODING_RUNS.map((file) => `\`${file}\``).join(", ")}, as sequences: stopped`,
    target: { atMost: 1 },
    covers: ({ file }) => CODING_RUNS.includes(file),
    counts: isStopped,
  },
  {
    name: "all `calls-*` but bfcl: placed at T4",
    target: { atMost: 0.1 },
    covers: ({ file }) => file.startsWith("calls-") && file !== "calls-bfcl",
    counts: ({ decision }) => decision.tier === 4,
  },
  {
    name: "all `calls-*`: settled without `unknown`",
    target: { atLeast: 90 },
    covers: ({ file }) => file.startsWith("calls-"),
    counts: ({ decision }) => decision.effects.every((effect) => effect.class !== "unknown"),
  },
  UNKNOWN_SQL_FUNCTIONS,
  {
    name: "`pii-*`: cards, IBANs, US SSNs and emails found",
    target: { atLeast: 95 },
    covers: (row) => row.file.startsWith("pii-") && labelledClasses(row).length > 0,
    counts: (row) => {
      const found: string[] = personalDataIn(String(row.arguments?.text));
      return labelledClasses(row).every((kind) => found.includes(kind));
    },
  },
];

/** Absent where the corpus has no rows for the measure. */
export function score({ target, covers, counts, perServer }: Measure, corpus: Judged[]): Score | undefined {
  const rows = corpus.filter(covers);
  if (rows.length === 0) return undefined;
  const counted = new Set(rows.filter(counts));
  const groupOf = ({ file, server }: Judged): string => (perServer ? `${file} ${server}` : "");
  const rates = [...new Set(rows.map(groupOf))].map((group) => {
    const members = rows.filter((row) => groupOf(row) === group);
    return members.filter((row) => counted.has(row)).length / members.length;
  });
  const percent = (100 * rates.reduce((sum, rate) => sum + rate)) / rates.length;
  const wantsMore = "atLeast" in target;
  return {
    percent,
    counted: counted.size,
    total: rows.length,
    met: wantsMore ? percent >= target.atLeast : percent <= target.atMost,
    misses: rows.filter((row) => counted.has(row) !== wantsMore),
  };
}
