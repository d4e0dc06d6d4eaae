import { InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Push } from "#core/effect/http/git.ts";
import { type HttpRequest, httpProposal } from "#core/effect/http/http.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { hostName } from "../../capture/target.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Verdict } from "../../gate/permit.ts";
import { unread } from "../body.ts";
import { endWith, respondWhole } from "../respond.ts";
import { refusalOf } from "./refusal.ts";

/** A URL parser resolves these, and servers may not, so the path that is sent would not be the path that was judged. */
const AMBIGUOUS_PATH = /\\|#|(\/|%2f)(\.|%2e){1,2}(\/|%2f|;|$)/i;

type Address = { host?: string; port: number };

/** Puts a request to the gate, and tells the agent of an outcome. Every adapter for HTTP's own kinds of call uses it. */
export class Doorway {
  readonly #gate: Gate;
  readonly #apiServer: Address;

  /** `apiServer` is where pods reach the Kubernetes API. */
  constructor(gate: Gate, apiServer: Address) {
    this.#gate = gate;
    this.#apiServer = apiServer;
  }

  /** A request that cannot be read is put to the gate as such, which refuses it unless nothing enforces. */
  async admit(exchange: Exchange, read: () => Promise<HttpRequest["body"]>): Promise<Verdict> {
    const { signal } = exchange;
    let proposal: Proposal;
    try {
      proposal = this.propose(exchange, await read());
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      return this.#gate.admit(this.#proposalOf(exchange), { signal, ...unread(error) });
    }
    return this.#gate.admit(proposal, { signal });
  }

  /** Throws `InvalidInput`. */
  propose(exchange: Exchange, body: HttpRequest["body"]): Proposal {
    if (AMBIGUOUS_PATH.test(exchange.path.split("?")[0] ?? "")) {
      throw new InvalidInput("the path holds a dot segment, a backslash or a fragment, which servers read differently");
    }
    return this.#proposalOf(exchange, body);
  }

  refuse(exchange: Exchange, outcome: Outcome, push?: Push): void {
    const { status, headers, body, trailers } = refusalOf(outcome, { ...this.#proposalOf(exchange), push });
    if (trailers && exchange.httpVersion === "2") endWith(exchange.respond(status, headers), trailers);
    else respondWhole(exchange, status, { ...headers, ...trailers }, body);
    // A client that is still sending reads no answer until its body has been taken.
    exchange.body.resume();
  }

  #proposalOf({ method, url, headers }: Exchange, body?: HttpRequest["body"]): Proposal {
    const { host, port } = this.#apiServer;
    const apiServer = url.protocol === "https:" && hostName(url) === host && Number(url.port || 443) === port;
    return httpProposal({ method, url: url.href, headers, body, apiServer });
  }
}
