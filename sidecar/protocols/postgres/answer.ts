import { isUtf8 } from "node:buffer";
import type { Outcome } from "#core/contract/outcome.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { unscannable, withheld } from "../../pipeline/outcomes.ts";
import { BACKEND, columnNames, Fields, frame, HEADER_BYTES, int32, type Message, rowValues } from "./messages.ts";

/** No credential or instruction is shorter. */
const MIN_SCANNED_BYTES = 8;
/** How much of a result the pipeline is told, for the trace and for judging later calls. */
const REMEMBERED_CHARACTERS = 64 * 1024;
const WITHHELD_TEXT = "[withheld by CB4A]";

/** Where the names of a statement's columns are kept. A server tells them once, and they tell what a value is. */
export interface Described {
  columns?: string[];
}

/** What the server says to one call. It gives each message as the agent may have it, or the outcome that stops it. */
export class Answer {
  readonly checks: ReplyChecks;
  /** Whether a person had to allow the call. */
  approved = false;
  /** Whether the call may commit a change by itself, which withholding its result cannot undo. */
  commits = false;
  readonly #described: Described;
  #bytes = 0;
  #text = "";

  constructor(checks: ReplyChecks, described: Described = {}) {
    this.checks = checks;
    this.#described = described;
  }

  show(message: Message): Buffer | Outcome {
    const { type, bytes } = message;
    this.#bytes += bytes.length;
    if (type === BACKEND.dataRow) return this.#row(message);
    if (type === BACKEND.copyData) return this.#copiedRow(message);
    if (type === BACKEND.rowDescription) this.#described.columns = columnNames(message);
    if (type === BACKEND.commandComplete) this.#remember(bytes.toString("utf8", HEADER_BYTES, bytes.length - 1));
    return type === BACKEND.error ? this.showRemark(message) : bytes;
  }

  /** An error, a notice, a notification or a setting's value. Drivers rely on these, so only a text in one is withheld. */
  showRemark({ type, bytes }: Message): Buffer {
    const fields = new Fields(bytes);
    if (type === BACKEND.error || type === BACKEND.notice) {
      const shown = fields.strings().flatMap((field) => [field.subarray(0, 1), this.#remark(field.subarray(1)), "\0"]);
      return frame(type, ...shown, "\0");
    }
    const sender = fields.take(type === BACKEND.notification ? 4 : 0);
    return frame(type, sender, fields.string(), "\0", this.#remark(fields.string()), "\0");
  }

  /** A row that is too large to hold. A mask is as long as what it covers, so the row keeps its shape. */
  async *showPieces(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const stream = this.checks.scanStream();
    const released = (scanned: ReturnType<NonNullable<typeof stream>["end"]>): Buffer => {
      if (!scanned.withhold) return scanned.bytes;
      this.checks.withhold(withheld(scanned.findings));
      throw new Error("a row that had begun to reach the agent is withheld");
    };
    for await (const piece of pieces) {
      this.#bytes += piece.length;
      yield stream ? released(stream.push(piece)) : piece;
    }
    if (stream) yield released(stream.end());
  }

  done(failed: boolean): void {
    this.checks.done({ said: failed ? "failed" : undefined, bytes: this.#bytes, text: this.#text });
  }

  #row(message: Message): Buffer | Outcome {
    const values = rowValues(message);
    let changed = false;
    for (const [index, value] of values.entries()) {
      const shown = value && this.#value(value, this.#described.columns?.[index] ?? "");
      if (shown && !Buffer.isBuffer(shown)) return shown;
      changed ||= shown !== value;
      values[index] = shown;
    }
    if (!changed) return message.bytes;
    const count = message.bytes.subarray(HEADER_BYTES, HEADER_BYTES + 2);
    return frame(message.type, count, ...values.flatMap((one) => (one ? [int32(one.length), one] : [int32(-1)])));
  }

  #copiedRow({ type, bytes }: Message): Buffer | Outcome {
    const row = bytes.subarray(HEADER_BYTES);
    const shown = this.#value(row, "");
    if (shown === row) return bytes;
    return Buffer.isBuffer(shown) ? frame(type, shown) : shown;
  }

  #value(value: Buffer, column: string): Buffer | Outcome {
    if (value.length < MIN_SCANNED_BYTES) return value;
    const encoding = isUtf8(value) ? "utf8" : "latin1";
    const text = value.toString(encoding);
    const scan = this.checks.scan({ [column]: text });
    if (scan.verdict === "withhold") return this.checks.withhold(withheld(scan.findings));
    const shown = scan.verdict === "mask" ? String(Object.values(scan.value as object)[0]) : text;
    // A binary value holds the lengths of its parts, which a mask would make wrong.
    if (shown !== text && value.includes(0)) return this.checks.withhold(unscannable("a binary value needs a mask"));
    this.#remember(shown);
    return shown === text ? value : Buffer.from(shown, encoding);
  }

  #remark(text: Buffer): Buffer | string {
    if (text.length < MIN_SCANNED_BYTES) return text;
    const scan = this.checks.scan(text.toString());
    if (scan.verdict === "pass") return text;
    this.checks.note(`a message of the server was changed: ${scan.findings[0]?.reason}`);
    return scan.verdict === "mask" ? String(scan.value) : WITHHELD_TEXT;
  }

  #remember(text: string): void {
    const room = REMEMBERED_CHARACTERS - this.#text.length;
    if (room > 0) this.#text += `${text.slice(0, room)}\n`;
  }
}
