import type { Decision } from "#core/contract/decision.ts";
import { argumentDigest, contextDigest } from "#core/contract/digest.ts";
import { errorMessage } from "#core/contract/errors.ts";
import { invalidCall } from "#core/decide/decide.ts";
import { Mask } from "#core/decide/mask.ts";
import { isMessage } from "#core/decide/message.ts";
import { type ShowOptions, showCall } from "#core/decide/show.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Digest } from "#crds/scalars.ts";
import { type Presentation, withoutAttachments } from "../large/judging.ts";
import { isLarge } from "../large/parked.ts";
import type { Thread } from "../large/thread.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Call, InterruptedCall } from "./codec.ts";

/** A call with its decision, and the configuration that it was judged under. */
export class JudgedCall {
  readonly call: Call;
  readonly decision: Decision;
  readonly config: ActiveConfig;
  readonly traceId: string;
  readonly edits?: { knownAs(digest: Digest): Digest };
  #shown?: ShownCall;
  /** For a call with large arguments, which the main thread must not read. */
  #presented?: Presentation & { thread: Thread };

  constructor(call: Call, decision: Decision, config: ActiveConfig, traceId: string, edits?: JudgedCall["edits"]) {
    this.edits = edits;
    this.call = call;
    this.decision = decision;
    this.config = config;
    this.traceId = traceId;
  }

  /** A call that could not be read or judged. It is refused, unless nothing enforces: an audit never breaks traffic. */
  static unreadable(call: Call, cause: unknown, config: ActiveConfig, traceId: string): JudgedCall {
    const ruling = invalidCall(errorMessage(cause));
    const { enforcing: enforced, refs: policies, shadow } = config.policies;
    // Nothing quotes its other readings, which may be what was too large to judge.
    const proposal = { ...call.proposal, parts: undefined, otherReadings: undefined };
    const refused = { ...ruling, proposal, arguments: {}, enforced, shadow: shadow && ruling, policies };
    const decision: Decision = enforced ? refused : { ...refused, action: "allow", denial: undefined };
    return new JudgedCall({ ...call, unreadable: cause }, decision, config, traceId);
  }

  /** Has the worker work out what is shown of it, if that is large work. */
  async presentedBy(thread: Thread): Promise<this> {
    const { bare: decision, config } = this;
    if (!isLarge(decision)) return this;
    const input = { decision, options: this.#showOptions };
    this.#presented = { ...(await thread.run("present", input, { policies: config.policies })), thread };
    return this;
  }

  /** The same call under a later configuration, which judges it alike. */
  under(config: ActiveConfig): JudgedCall {
    const judged = new JudgedCall(this.call, this.decision, config, this.traceId, this.edits);
    judged.#presented = this.#presented;
    return judged;
  }

  async withDecision(decision: Decision): Promise<JudgedCall> {
    const judged = new JudgedCall(this.call, decision, this.config, this.traceId, this.edits);
    return this.#presented ? judged.presentedBy(this.#presented.thread) : judged;
  }

  /** As much of the decision as it takes to show it. */
  get bare(): Decision {
    const { decision } = this;
    return { ...decision, proposal: withoutAttachments(decision.proposal), charges: undefined, shadow: undefined };
  }

  /** For the texts about it. */
  get mask(): Mask {
    return this.#presented ? Mask.knowing(this.decision, this.#presented.hidden) : new Mask(this.decision);
  }

  get isMessage(): boolean {
    return this.#presented?.isMessage ?? isMessage(this.decision);
  }

  get #showOptions(): ShowOptions {
    const { digestKey: key, origin } = this.config.snapshot;
    return { key, origin, traceId: this.traceId };
  }

  /** Digests and redaction cost time, which a small call that runs at once does not spend until it has been answered. */
  get shown(): ShownCall {
    if (this.#shown) return this.#shown;
    const shown = this.#presented?.shown ?? showCall(this.decision, this.#showOptions);
    this.#shown = { ...shown, argumentDigest: this.edits?.knownAs(shown.argumentDigest) ?? shown.argumentDigest };
    return this.#shown;
  }

  get needsAuthority(): boolean {
    return this.decision.action === "gate" || this.decision.action === "block";
  }

  /** The same when a server interrupts a call, and when the agent comes back to continue it. */
  continuationDigest({ call, state }: InterruptedCall): Digest {
    const { digestKey: key, origin } = this.config.snapshot;
    // A push that was approved as a model's proposal learns its credential only on the wire.
    const credentials = call.protocol === "mcp" ? this.decision.proposal.credentials : undefined;
    return argumentDigest(key, contextDigest(key, origin, { ...call, credentials }), {
      continues: call.arguments ?? {},
      state,
    });
  }
}
