import type * as z from "zod";

/** Input that cannot be judged. Its message names the place and the cause, and may be shown to whoever sent it. */
export class InvalidInput extends Error {
  override name = "InvalidInput";
}

/** A mistake in a document, and the path to the value that holds it. */
export interface Problem {
  path: PropertyKey[];
  message: string;
}

export function listProblems(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ path: [...issue.path, key], message: "unknown field" }))
      : [{ path: issue.path, message: issue.message }],
  );
}

/** As Kubernetes writes it: `spec.rules[0].pattern: missing closing )`. */
export function describeProblem({ path, message }: Problem): string {
  const place = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  return place ? `${place.replace(/^\./, "")}: ${message}` : message;
}

/** Parses at a boundary, or throws `InvalidInput` with every problem. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InvalidInput(listProblems(result.error).map(describeProblem).join("; "));
}

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
