import { isUtf8 } from "node:buffer";
import { type Json, stringifyJson } from "#core/contract/json.ts";
import type { Finding } from "#crds/request.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { withheld } from "../../pipeline/outcomes.ts";
import { readJson } from "../mcp/messages.ts";
import type { Frame } from "./frame.ts";
import { MessageCodec } from "./message-codec.ts";
import type { OpenSocket, Reading } from "./open-socket.ts";

/** With no `data`, the message is withheld. */
type Scanned = { data?: Buffer; findings: Finding[] };

/** A socket in no protocol that pairs answers with requests: what goes out is a call, and what comes in a result. */
export class PlainReading implements Reading {
  readonly #socket: OpenSocket;

  constructor(socket: OpenSocket) {
    this.#socket = socket;
  }

  outgoing(frame: Frame): Promise<void> {
    return this.#socket.opening.submit(new MessageCodec(frame, this.#socket));
  }

  async incoming(frame: Frame): Promise<Frame | undefined> {
    const socket = this.#socket;
    const { results } = socket.opening;
    const { data, findings } = frame.kind === "text" ? scanText(frame.data, results) : scanBytes(frame.data, results);
    for (const { reason } of findings) socket.note(`a message was ${data ? "masked" : "withheld"}: ${reason}`);
    if (data) return { ...frame, data };
    // A client that never learned of the gap would go on as if it had every message.
    socket.refuse(results.withhold(withheld(findings)));
    return undefined;
  }
}

/** JSON is scanned by its values, so that an escape hides nothing and a mask leaves it valid. */
function scanText(data: Buffer, results: ReplyChecks): Scanned {
  if (!isUtf8(data)) return scanBytes(data, results);
  const text = data.toString();
  const json: Json | undefined = /^\s*[[{]/.test(text) ? readJson(text) : undefined;
  if (json === undefined) return scanBytes(data, results);
  const scan = results.scan(json);
  if (scan.verdict === "pass") return { data, findings: [] };
  const { findings } = scan;
  return scan.verdict === "mask" ? { data: Buffer.from(stringifyJson(scan.value)), findings } : { findings };
}

/** These masks are as long as what they cover, so the lengths inside a binary format stay true. */
function scanBytes(data: Buffer, results: ReplyChecks): Scanned {
  const stream = results.scanStream();
  if (!stream) return { data, findings: [] };
  const parts = [stream.push(data), stream.end()];
  const findings = parts.flatMap((part) => part.findings);
  if (parts.some(({ withhold }) => withhold)) return { findings };
  return { data: Buffer.concat(parts.map(({ bytes }) => bytes)), findings };
}
