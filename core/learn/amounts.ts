import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";

/** A place where a call says how much it spends. */
export interface Amounts {
  /** The CEL expression that reads it. */
  path: string;
  of(args: JsonObject): number;
}

const amountIn = (fields: Json = null): number =>
  isJsonObject(fields) && typeof fields.amount === "number" ? fields.amount : Number.NaN;

const PLACES: Amounts[] = [
  { path: "args.amount", of: (args) => amountIn(args) },
  { path: "args.body.amount", of: (args) => amountIn(args.body) },
];

/** The place where all of these calls have an amount. */
export const findAmounts = (calls: { args: JsonObject }[]): Amounts | undefined =>
  PLACES.find(({ of }) => calls.every(({ args }) => of(args) > 0));
