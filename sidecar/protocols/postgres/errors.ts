import { InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { BACKEND, frame } from "./messages.ts";

/** From PostgreSQL's table of error codes. None is of class 40, which drivers retry by themselves. */
export const SQLSTATE = {
  adminShutdown: "57P01",
  connectionFailure: "08006",
  failedTransaction: "25P02",
  insufficientPrivilege: "42501",
  invalidAuthorization: "28000",
  protocolViolation: "08P01",
  queryCanceled: "57014",
  resolutionUnknown: "08007",
  systemError: "58000",
  unknownStatement: "26000",
} as const;

/** Drivers know its code, and prepare the statement again. */
export class UnknownStatement extends InvalidInput {}

type Severity = "ERROR" | "FATAL";

export function errorResponse(severity: Severity, code: string, message: string, detail?: string): Buffer {
  const fields = [`S${severity}`, `V${severity}`, `C${code}`, `MCB4A: ${message}`, ...(detail ? [`D${detail}`] : [])];
  return frame(BACKEND.error, ...fields.map((field) => `${field.replaceAll("\0", "")}\0`), "\0");
}

/** Every driver shows the message. A program finds the whole outcome in the detail, as JSON. */
export const outcomeError = (severity: Severity, outcome: Outcome, code = codeOf(outcome)): Buffer =>
  errorResponse(severity, code, outcome.message, JSON.stringify(outcome));

function codeOf({ status, reason }: Outcome): string {
  if (reason === "transaction-aborted") return SQLSTATE.failedTransaction;
  if (status === "indeterminate") return SQLSTATE.resolutionUnknown;
  return status === "unavailable" ? SQLSTATE.systemError : SQLSTATE.insufficientPrivilege;
}
