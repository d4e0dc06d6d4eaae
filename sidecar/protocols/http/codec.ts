import type { Decision } from "#core/contract/decision.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Call, Codec, Previewer, ReplyChecks } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { dryRunPreviewer } from "../kubernetes/dry-run.ts";
import { withReadableCodings } from "./codings.ts";
import { HeldBody } from "./request.ts";
import { relayResult } from "./result.ts";
import type { DiskSpace } from "./spool.ts";

/** Any request that is in no other protocol: HTTP APIs, the Kubernetes API and git. */
export class HttpCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #request: AgentRequest;
  readonly #held: HeldBody;
  readonly #scansResult: boolean;

  constructor(request: AgentRequest, disk: DiskSpace, scansResult: boolean) {
    this.signal = request.exchange.signal;
    this.#request = request;
    this.#held = new HeldBody(request, disk);
    this.#scansResult = scansResult;
  }

  async decode(): Promise<Call> {
    const { headers: given } = this.#request.exchange;
    const content = await this.#held.read();
    const proposal = await this.#request.read(content);
    const isWhole = Buffer.isBuffer(content);
    const headers = this.#scansResult ? withReadableCodings(given) : given;
    return {
      proposal,
      request: this.#request.outgoing({ headers, body: () => this.#held.outgoing() }),
      previewer: (decision) => this.#previewer(decision, isWhole),
    };
  }

  undecoded(): Call {
    return this.#request.undecoded(undefined, () => this.#held.outgoing());
  }

  relay(reply: Reply, results: ReplyChecks): Promise<void> {
    return relayResult(this.#request, reply, results);
  }

  refuse(outcome: Outcome): void {
    this.#request.refuse(outcome, this.#held.push);
  }

  #previewer(decision: Decision, isWhole: boolean): Previewer | undefined {
    const held = this.#held;
    const { thread } = this.#request.body;
    if (held.push) return { take: async () => thread.run("pushPreview", await held.reread()) };
    return isWhole ? dryRunPreviewer(this.#request, async () => (await held.reread()).bytes, decision) : undefined;
  }
}
