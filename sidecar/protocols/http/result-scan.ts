import { isUtf8 } from "node:buffer";
import { type Release, ResultStream } from "#core/decide/result.ts";
import type { Ending, Permit } from "../../gate/permit.ts";
import { reportsFailure } from "../git/report.ts";

const SNIFF_BYTES = 512;
/** How much of a result the sequence detector and the trace get. */
const KEPT_BYTES = 64 * 1024;
const TEXT_TYPE = /^text\/|json|[/+]xml|yaml|javascript|urlencoded/;

/** Scans one result if it is text, and knows what the record is to say of it. */
export class ResultScan {
  readonly #permit: Permit;
  readonly #status: number;
  readonly #type?: string;
  readonly #kept: Buffer[] = [];
  #bytes = 0;
  #isText = false;
  #scanner?: ResultStream;

  /** `type` is absent where the result stays compressed. */
  constructor(permit: Permit, status: number, type?: string) {
    this.#permit = permit;
    this.#status = status;
    this.#type = type;
  }

  take(bytes: Buffer, last: boolean): Release {
    if (this.#bytes === 0 && bytes.length > 0) this.#begin(bytes);
    if (this.#bytes < KEPT_BYTES) this.#kept.push(bytes.subarray(0, KEPT_BYTES - this.#bytes));
    this.#bytes += bytes.length;
    if (!this.#scanner) return { bytes, findings: [], withhold: false };
    const release = this.#scanner.push(bytes);
    if (!last || release.withhold) return release;
    const rest = this.#scanner.end();
    return {
      ...rest,
      bytes: Buffer.concat([release.bytes, rest.bytes]),
      findings: [...release.findings, ...rest.findings],
    };
  }

  /** The status line has told whether the call ran, however its body ends. Only git reports a failure under 200. */
  ending(): Ending {
    const [status, bytes] = [this.#status, this.#bytes];
    const text = Buffer.concat(this.#kept).toString();
    const failed = status >= 400 || (this.#type === "application/x-git-receive-pack-result" && reportsFailure(text));
    const ending: Ending = { result: failed ? "failed" : "succeeded", status, bytes };
    if (bytes === 0) return ending;
    return this.#isText ? { ...ending, text } : { ...ending, uninspected: "the result, which is not text" };
  }

  #begin(first: Buffer): void {
    const { ruleset, decision } = this.#permit;
    const type = this.#type;
    // Git's replies begin as text, and a mask in the pack that follows would break its checksum.
    const isPack = decision.proposal.protocol === "git" && type?.startsWith("application/x-git");
    this.#isText = type !== undefined && !isPack && (TEXT_TYPE.test(type) || looksLikeText(first));
    if (this.#isText && ruleset) this.#scanner = new ResultStream(decision.proposal, ruleset);
  }
}

/** Servers label any file `application/octet-stream`, so the bytes decide. The cut may halve a character. */
function looksLikeText(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SNIFF_BYTES);
  return !start.includes(0) && [0, 1, 2, 3].some((cut) => isUtf8(start.subarray(0, start.length - cut)));
}
