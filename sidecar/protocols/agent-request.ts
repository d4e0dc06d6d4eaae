import { InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Content } from "#core/effect/http/content.ts";
import type { Push } from "#core/effect/http/git.ts";
import { type HttpRequest, httpProposal } from "#core/effect/http/http.ts";
import type { Exchange } from "../capture/exchange.ts";
import { hostName } from "../capture/target.ts";
import { LARGE_BYTES } from "../large/parked.ts";
import type { Call, ServerRequest } from "../pipeline/codec.ts";
import type { RequestBody } from "./body.ts";
import { httpRefusal } from "./http/refusal.ts";
import { endWith, respondWhole } from "./respond.ts";

/** A URL parser resolves these, and servers may not, so the path that is sent would not be the path that was judged. */
const AMBIGUOUS_PATH = /\\|#|(\/|%2f)(\.|%2e){1,2}(\/|%2f|;|$)/i;

const API_SERVER_NAME = /^kubernetes\.default\.svc(\.cluster\.local)?$/;

/** Where pods reach the Kubernetes API. */
export interface ApiServerAddress {
  host?: string;
  port: number;
}

/** A request from the agent as plain HTTP, which every protocol on the wire is built on. */
export class AgentRequest {
  readonly exchange: Exchange;
  readonly body: RequestBody;
  readonly #apiServer: ApiServerAddress;

  constructor(exchange: Exchange, body: RequestBody, apiServer: ApiServerAddress) {
    this.exchange = exchange;
    this.body = body;
    this.#apiServer = apiServer;
  }

  get hasAmbiguousPath(): boolean {
    return AMBIGUOUS_PATH.test(this.exchange.path.split("?", 1)[0] ?? "");
  }

  /** By the address that the kubelet gives pods, or by the name of its Service. */
  get isForOwnApiServer(): boolean {
    const { url } = this.exchange;
    const { host, port } = this.#apiServer;
    const isAtAddress = hostName(url) === host && Number(url.port || 443) === port;
    return url.protocol === "https:" && (isAtAddress || API_SERVER_NAME.test(url.host));
  }

  get hasBody(): boolean {
    const { headers } = this.exchange;
    return "transfer-encoding" in headers || Number(headers["content-length"] ?? 0) > 0;
  }

  /** Throws `InvalidInput`. */
  proposal(content?: HttpRequest["body"]): Proposal {
    return httpProposal(this.#unambiguous(content));
  }

  /** As `proposal`, for a body that may be large. */
  async read(content: Buffer | Content): Promise<Proposal> {
    if (!Buffer.isBuffer(content) || content.length <= LARGE_BYTES) return this.proposal(content);
    return this.body.thread.read("httpProposal", this.#unambiguous(content));
  }

  #unambiguous(content?: HttpRequest["body"]): HttpRequest {
    if (this.hasAmbiguousPath) {
      throw new InvalidInput("the path holds a dot segment, a backslash or a fragment, which servers read differently");
    }
    return this.#with(content);
  }

  /** The request that is to be sent: as it came, but for what is given here. */
  outgoing({ via = this.#via, headers = this.exchange.headers, body }: Partial<ServerRequest> = {}): ServerRequest {
    const { method, url, path } = this.exchange;
    return { via, method, url, path, headers, body };
  }

  undecoded(via?: ServerRequest["via"], body: ServerRequest["body"] = () => this.body.content()): Call {
    return { proposal: this.#proposal(), request: this.outgoing({ via, body }) };
  }

  /** In the error form that the request's client shows best. */
  refuse(outcome: Outcome, push?: Push): void {
    const { exchange } = this;
    if (exchange.responded) {
      exchange.cut();
      return;
    }
    const { status, headers, body, trailers } = httpRefusal(outcome, { ...this.#proposal(), push });
    if (trailers && exchange.httpVersion === "2") endWith(exchange.respond(status, headers), trailers);
    else respondWhole(exchange, status, { ...headers, ...trailers }, body);
    // A client that is still sending reads no answer until its body has been taken.
    exchange.body.resume();
  }

  /**
   * Without TLS nothing is negotiated, so an agent that speaks HTTP/2 knows that its server does. So does one that signs
   * `:authority`, as the AWS SDK for JavaScript does, and in HTTP/1.1 that header would be missing.
   */
  get #via(): "http" | "http2" {
    const { httpVersion, url, headers } = this.exchange;
    const signsAuthority = headers.authorization?.includes("SignedHeaders=:authority");
    return httpVersion === "2" && (url.protocol === "http:" || signsAuthority) ? "http2" : "http";
  }

  #proposal(): Proposal {
    return httpProposal(this.#with());
  }

  #with(body?: HttpRequest["body"]): HttpRequest {
    const { method, url, headers } = this.exchange;
    return { method, url: url.href, headers, body, apiServer: this.isForOwnApiServer };
  }
}
