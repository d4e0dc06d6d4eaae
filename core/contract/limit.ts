import * as z from "zod";
import { normalizeNumber } from "./json.ts";

/** Amounts are whole millionths, so that they add up exactly, here and in Redis's Lua. */
const DECIMALS = 6;
export const ONE = 10 ** DECIMALS;
/** More than any limit allows. Whatever is larger counts as this. */
export const TOO_MUCH = 2e15;

const DECIMAL_NUMBER = /^\d{1,400}(\.\d{1,400})?(e[+-]?\d{1,4})?$/i;

/** Absent unless the text is a decimal number with no sign. What is finer than a millionth is rounded up. */
export function parseAmount(text: string): number | undefined {
  if (!DECIMAL_NUMBER.test(text)) return undefined;
  const [digits = "", exponent = "0"] = normalizeNumber(text).split("e");
  const shift = Number(exponent) + DECIMALS;
  const millionths = shift >= 0 ? Number(`${digits}e${shift}`) : Number(digits.slice(0, shift)) + 1;
  return Math.min(millionths, TOO_MUCH);
}

/** The finding on a call that is past a limit. */
export const LIMIT_RULE = "cb4a.limit";

/** What a count is held to. */
export interface LimitTerms {
  max: number;
  periodMs: number;
  /** Whether all workloads of a namespace have one count. */
  shared: boolean;
}

const Amount = z.int().min(0).max(TOO_MUCH);

/** What was counted for an earlier form of the same act, and in which slot of the period. */
export const Credit = z.object({ slot: z.int(), amount: Amount });
export type Credit = z.infer<typeof Credit>;

/** Counts a call against all its limits, or against none. The operator takes each limit's terms from the policy. */
export const CountRequest = z.object({
  /** The same when the message is sent again, so that it counts once. */
  id: z.string().max(100),
  /** Only says how the call would fare. */
  dryRun: z.boolean(),
  charges: z.array(
    z.object({
      /** As namespace/name. */
      policy: z.string(),
      name: z.string(),
      amount: Amount,
      /** False where the call runs whether or not it fits: on a person's approval, or under an `Audit` policy. */
      mustFit: z.boolean(),
      /** It is moved to the present, in place of counting that much again. */
      credit: Credit.optional(),
    }),
  ),
});
export type CountRequest = z.infer<typeof CountRequest>;

export const Standing = z.object({
  fits: z.boolean(),
  /** Where it does not fit: when it will, if ever. */
  freesInMs: z.int().optional(),
  slot: z.int(),
});
export type Standing = z.infer<typeof Standing>;

/** One standing for each charge, in order. */
export const CountAnswer = z.object({ counted: z.boolean(), standings: z.array(Standing) });
export type CountAnswer = z.infer<typeof CountAnswer>;

/** How much of a limit is used, in the policy's own units. */
export interface LimitUsage {
  namespace: string;
  /** Absent for a limit that the whole namespace shares. */
  workload?: string;
  policy: string;
  name: string;
  used: number;
  max: number;
  per: string;
}
