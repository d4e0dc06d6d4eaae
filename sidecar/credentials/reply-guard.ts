import { pipeline, Readable } from "node:stream";
import type { IssuedCredential } from "#core/contract/credential.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { ResponseHeaders } from "../capture/exchange.ts";
import { UnmaskableReply } from "../pipeline/ending.ts";
import { contentCoding, decompressOffered, withReadableCodings } from "../protocols/http/codings.ts";
import { discard, type Outgoing, type Reply } from "../transport/messages.ts";
import { expandMessages } from "./grpc-messages.ts";
import type { MaskListener, SecretMask } from "./mask.ts";
import { MaskedBody } from "./masked-body.ts";
import { type ByteRange, narrowed, parseRange, slice, widened } from "./ranges.ts";
import { withPlaceholders } from "./swap.ts";

/** These describe the compressed bytes. */
const CODED_HEADER = /^(content-(encoding|length|md5|digest)|x-amz-crc32)$/;
const LINK_HEADERS = ["location", "content-location", "link"];
const GRPC_CODINGS = ["gzip", "deflate"];

/** Keeps secrets out of one reply from a credential's host. It stands beneath the codecs, and acts in every mode. */
export class ReplyGuard {
  /** The request, asking for nothing in which a secret could not be seen. */
  readonly request: Outgoing;
  readonly #mask: SecretMask;
  readonly #issued: IssuedCredential[];
  readonly #carriesToken: boolean;
  readonly #range?: ByteRange;

  /** A request that `carriesToken` gives the server something to echo, so no part of its reply may pass unread. */
  constructor(request: Outgoing, mask: SecretMask, issued: IssuedCredential[], carriesToken: boolean) {
    this.#mask = mask;
    this.#issued = issued;
    this.#carriesToken = carriesToken;
    const headers = isSigned(request.headers) ? { ...request.headers } : withPlainReply(request.headers);
    // Other units count items, and cannot cut a secret.
    if (carriesToken && request.method !== "HEAD" && /^bytes\b/i.test(headers.range ?? "")) {
      this.#range = parseRange(headers.range as string);
      // A server may always answer with the whole, so clients are ready for that.
      if (!this.#range) delete headers.range;
      else Object.assign(headers, { range: widened(this.#range, mask.reach), "accept-encoding": "identity" });
    }
    this.request = { ...request, headers };
  }

  /** Throws `UnmaskableReply`. The messages of a socket are for its codec to mask. */
  reply(given: Reply, onMasked?: MaskListener): Reply {
    const head = {
      reason: given.reason && this.#mask.text(given.reason, "latin1"),
      headers: this.#fields(given.headers),
    };
    if (given.socket) return { ...given, ...head };
    const plain = this.#expanded({ ...given, ...head });
    // An error is only quoted, and a document may be edited and stored again.
    const pieces = this.#mask.pieces(given.status < 300 ? onMasked : undefined);
    const body = pipeline(plain.body, new MaskedBody(pieces), () => {}).once("close", () => discard(given));
    const trailers = given.trailers && {};
    // This listener is the first, so the trailers are in place when any reader sees the end.
    if (trailers) body.once("end", () => Object.assign(trailers, this.#fields(given.trailers ?? {})));
    return this.#narrowed({ ...plain, body, trailers });
  }

  /** For a failure to send, whose message may quote the request. */
  failure(error: unknown): unknown {
    if (error instanceof Error && this.#mask.text(error.message) !== error.message) {
      Object.defineProperty(error, "message", { value: this.#mask.text(error.message) });
    }
    return error;
  }

  #fields(fields: ResponseHeaders): ResponseHeaders {
    const masked: ResponseHeaders = {};
    for (const [name, value] of Object.entries(fields)) {
      const hide = (text: string): string =>
        this.#mask.text(LINK_HEADERS.includes(name) ? withPlaceholders(text, this.#issued) : text, "latin1");
      masked[this.#mask.text(name, "latin1")] = Array.isArray(value) ? value.map(hide) : value && hide(value);
    }
    return masked;
  }

  #expanded(reply: Reply): Reply {
    const { status, headers, body } = reply;
    if (this.request.method === "HEAD" || status === 204 || status === 304) return reply;
    const coding = contentCoding(headers["content-encoding"]);
    if (coding === "") return this.#withPlainMessages(reply);

    // Compression that nobody asked for is part of a stored file, which keeps its bytes unless it may hold an echo.
    const mayEcho = this.#carriesToken || status >= 400;
    const offered = mayEcho ? coding : this.request.headers["accept-encoding"];
    const plain = status === 206 ? undefined : decompressOffered(body, coding, offered);
    if (!plain) return mayEcho ? refuse(reply, `it is compressed with ${coding}`) : reply;
    const kept = Object.entries(headers).filter(([name]) => !CODED_HEADER.test(name));
    return this.#withPlainMessages({ ...reply, headers: Object.fromEntries(kept), body: streamOf(plain) });
  }

  #withPlainMessages(reply: Reply): Reply {
    const { "grpc-encoding": named, "content-length": _length, ...headers } = reply.headers;
    const coding = contentCoding(named);
    if (coding === "") return reply;
    if (!GRPC_CODINGS.includes(coding)) return refuse(reply, `its messages are compressed with ${coding}`);
    return { ...reply, headers, body: streamOf(expandMessages(reply.body)) };
  }

  #narrowed(reply: Reply): Reply {
    if (!this.#range || reply.status !== 206) return reply;
    const { from, to, ...head } = narrowed(reply, this.#range) ?? refuse(reply, "it does not say which range it holds");
    const body = streamOf(slice(reply.body, from, to)).once("close", () => discard(reply));
    return { ...reply, ...head, reason: undefined, body };
  }
}

function withPlainReply(given: Record<string, string>): Record<string, string> {
  const headers = { ...withReadableCodings(given) };
  if ("grpc-accept-encoding" in headers) headers["grpc-accept-encoding"] = "identity";
  return headers;
}

const streamOf = (chunks: AsyncIterable<Buffer>): Readable => Readable.from(chunks, { objectMode: false });

function refuse(reply: Reply, cause: string): never {
  discard(reply);
  throw new UnmaskableReply(reply, `${cause}, and could hide a credential`);
}
