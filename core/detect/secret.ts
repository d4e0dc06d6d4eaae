import type { PackCredential } from "#crds/pack.ts";
import type { Span } from "./span.ts";

/**
 * - `certain`: told by its shape. It stops a call and withholds a result.
 * - `likely`: a random value with a secret's name, or a key to a sandbox. A person is asked before it leaves the pod.
 * - `weak`: it has a credential's shape, and something shows that it guards nothing. It passes, and the record says so.
 * - `possible`: anything that stands where a secret would.
 *
 * All four are redacted in what CB4A keeps, where a mistake costs nothing.
 */
export type Confidence = "certain" | "likely" | "weak" | "possible";

export interface Secret extends Span {
  /** What kind it is, for a person. Never the value. */
  label: string;
  confidence: Confidence;
  /** What makes the evidence weak. */
  doubt?: string;
  /** Whether a test could have made it for itself. A vendor's token in a test was issued by the vendor, and works. */
  selfMade?: boolean;
  format?: PackCredential;
}

export type Judgement = Pick<Secret, "confidence" | "doubt" | "selfMade">;

export const weak = (doubt: string): Judgement => ({ confidence: "weak", doubt });

export const isCertain = ({ confidence }: Secret): boolean => confidence === "certain";

export const describeSecret = ({ label, doubt }: Secret): string => (doubt ? `${label}, ${doubt}` : label);

export const PRIVATE_KEY = "private key";
export const WEB_TOKEN = "JSON web token";
