import { isUtf8 } from "node:buffer";
import type { ResultStream, ScannedChunk } from "#core/decide/result.ts";
import { gitService } from "#core/effect/http/git.ts";
import { inSlices } from "../../large/slices.ts";
import type { ReplyChecks, ReplySummary } from "../../pipeline/codec.ts";
import { reportsFailure } from "../git/report.ts";
import { isEventStream } from "../sse.ts";
import { SplitCredentials } from "./split-credentials.ts";

const SNIFF_BYTES = 512;
/** How much of a result the sequence detector and the trace get. */
const KEPT_BYTES = 64 * 1024;
const TEXT_TYPE = /^text\/|json|[/+]xml|yaml|javascript|urlencoded/;

/** Scans one result if it is text, and knows what the record is to say of it. */
export class BodyScan {
  readonly #results: ReplyChecks;
  readonly #isPack: boolean;
  readonly #type?: string;
  readonly #kept: Buffer[] = [];
  #bytes = 0;
  #isText = false;
  #scanner?: ResultStream;
  #split?: SplitCredentials;

  /** `type` is absent where the result stays compressed. */
  constructor(results: ReplyChecks, path: string, type?: string) {
    this.#results = results;
    // Git's replies begin as text, and a mask in the pack that follows would break its checksum.
    this.#isPack = gitService(path) !== undefined && type?.startsWith("application/x-git") === true;
    this.#type = type;
  }

  /** When to `take` again even if nothing has come, since an event is held back until then. */
  get heldUntil(): number | undefined {
    return this.#split?.heldUntil;
  }

  take(bytes: Buffer, last: boolean): ScannedChunk {
    if (this.#bytes === 0 && bytes.length > 0) this.#begin(bytes);
    if (this.#bytes < KEPT_BYTES) this.#kept.push(bytes.subarray(0, KEPT_BYTES - this.#bytes));
    this.#bytes += bytes.length;
    if (!this.#scanner) return { bytes, findings: [], withhold: false };
    const release = this.#scanner.push(this.#split?.push(bytes, last) ?? bytes);
    const withheldFor = this.#split?.withheldFor;
    if (withheldFor) return { bytes: Buffer.alloc(0), findings: withheldFor, withhold: true };
    if (!last || release.withhold) return release;
    const rest = this.#scanner.end();
    return {
      ...rest,
      bytes: Buffer.concat([release.bytes, rest.bytes]),
      findings: [...release.findings, ...rest.findings],
    };
  }

  /** As `take`, with breaks for other calls. */
  async takeInSlices(bytes: Buffer, last: boolean): Promise<ScannedChunk> {
    const parts: ScannedChunk[] = [];
    for await (const slice of inSlices([bytes])) parts.push(this.take(slice, false));
    if (last) parts.push(this.take(Buffer.alloc(0), true));
    const [findings, withhold] = [parts.flatMap((part) => part.findings), parts.some((part) => part.withhold)];
    return { bytes: Buffer.concat(withhold ? [] : parts.map((part) => part.bytes)), findings, withhold };
  }

  /** The status line has told whether the call ran, however its body ends. Only git reports a failure under 200. */
  report(): ReplySummary {
    const [bytes, text] = [this.#bytes, Buffer.concat(this.#kept).toString()];
    const failed = this.#type === "application/x-git-receive-pack-result" && reportsFailure(text);
    const said = failed ? "failed" : undefined;
    if (bytes === 0) return { bytes };
    return this.#isText ? { said, bytes, text } : { said, bytes, uninspected: "the result, which is not text" };
  }

  #begin(first: Buffer): void {
    const type = this.#type;
    this.#isText = type !== undefined && !this.#isPack && (TEXT_TYPE.test(type) || looksLikeText(first));
    if (this.#isText) this.#scanner = this.#results.scanStream();
    if (this.#scanner && isEventStream(type)) this.#split = new SplitCredentials(this.#results);
  }
}

/** Servers label any file `application/octet-stream`, so the bytes decide. The cut may halve a character. */
function looksLikeText(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SNIFF_BYTES);
  return !start.includes(0) && [0, 1, 2, 3].some((cut) => isUtf8(start.subarray(0, start.length - cut)));
}
