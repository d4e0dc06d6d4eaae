import type { Readable } from "node:stream";
import { errorMessage, parseInput } from "#core/contract/errors.ts";
import { PolicyReport } from "#core/contract/link.ts";

/** Room for some thousands of policies. */
const MAX_LINE_LENGTH = 2 ** 20;

/** Reads the reports that a sidecar writes to its stream's request. Anything else ends the stream. */
export function readReports(
  request: Readable,
  receive: (report: PolicyReport) => void,
  onFault: (cause: string) => void,
): void {
  let rest = "";
  request.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    try {
      if (rest.length > MAX_LINE_LENGTH) throw new Error(`a report is longer than ${MAX_LINE_LENGTH} characters`);
      for (const line of lines) if (line) receive(parseInput(PolicyReport, JSON.parse(line)));
    } catch (error) {
      onFault(error instanceof SyntaxError ? "a line is not JSON" : errorMessage(error));
      request.destroy();
    }
  });
}
