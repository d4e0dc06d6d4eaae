import { Readable } from "node:stream";
import { errorMessage } from "#core/contract/errors.ts";
import type { JsonObject } from "#core/contract/json.ts";
import { OWN_CALL, UNJUDGED_MODEL_REPLY } from "#core/contract/record.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { unscannable } from "../../pipeline/outcomes.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { outcomeJson } from "../respond.ts";
import type { Editor } from "./apis/editor.ts";
import { Inference, type InferencePorts } from "./inference.ts";
import type { InterruptedAnswer } from "./interrupted.ts";
import { noticeLine } from "./notices.ts";
import type { Progress } from "./progress.ts";
import { callKey } from "./proposal-codec.ts";
import { type ProposedCallPorts, type StoppedCall, stoppedText } from "./proposed-calls.ts";
import { AnswerRelay, type Relayed } from "./relay.ts";
import { withCall } from "./stand-in.ts";
import type { Turn } from "./turn.ts";

/** How often a model may answer one request. One that keeps proposing what is stopped has its turn ended for it. */
const MAX_ANSWERS = 4;

export type ModelPorts = ProposedCallPorts & InferencePorts;

/** A turn whose request is ready for the model. A retry begins with what its first attempt had `answered`. */
export interface BegunTurn {
  turn: Turn;
  inference: Inference;
  progress: Progress;
  answered: StoppedCall[];
}

/** Relays a model's answer, and asks the model again for as long as every call that it proposes is taken out. */
export class Answers {
  /** Set if the agent left while an answer waited for a person. Its retry can be given the same one. */
  interrupted?: Omit<InterruptedAnswer, "told">;
  readonly #request: AgentRequest;
  readonly #turn: Turn;
  readonly #progress: Progress;
  readonly #ports: ModelPorts;
  #latest: Inference;
  /** The stopped calls whose outcomes the model has been given. */
  readonly #answered: StoppedCall[];

  constructor(request: AgentRequest, { turn, inference, progress, answered }: BegunTurn, ports: ModelPorts) {
    this.#request = request;
    this.#latest = inference;
    this.#turn = turn;
    this.#progress = progress;
    this.#answered = [...answered];
    this.#ports = ports;
  }

  /** True if the agent got a whole answer. */
  async relay(reply: Reply, checks: ReplyChecks): Promise<boolean> {
    const { editor, rewritable, writer, conversation, place } = this.#turn;
    let relayed = await this.#relayOne(reply, checks);
    while (relayed?.unfinished && editor) {
      const { unfinished, stopped } = relayed;
      const next =
        rewritable &&
        this.#progress.answers < MAX_ANSWERS &&
        (await writer.keepAliveDuring(this.#askAgain(editor, unfinished, stopped)));
      relayed = next ? next.relayed : await this.#endTurn(editor, unfinished, stopped);
    }
    if (!relayed) return false;
    // The agent's history will not show these calls, so the model is reminded of them if it goes on.
    const forgotten =
      relayed.calls > 0 ? this.#answered.filter(({ call }) => !conversation.released.has(callKey(call))) : [];
    for (const one of forgotten) conversation.remind({ ...reminder(one), place });
    for (const one of relayed.stopped) conversation.remind({ ...reminder(one), place, item: one.parts[0] });
    return true;
  }

  /** Absent if the answer broke off, or could not be judged. */
  async #relayOne(reply: Reply, checks: ReplyChecks): Promise<Relayed | undefined> {
    const relay = new AnswerRelay(reply, this.#turn, this.#progress, checks.enforced, this.#ports);
    this.#latest.sent(checks);
    try {
      if ((reply.headers["content-encoding"] ?? "identity") !== "identity")
        throw new Error("it is compressed, although that was declined");
      return await relay.run();
    } catch (error) {
      if (!this.#turn.signal.aborted) this.#request.refuse(checks.withhold(unscannable(errorMessage(error))));
      else if (relay.waits) this.#keepForRetry(relay.recording.replay());
      return undefined;
    } finally {
      checks.done({ uninspected: relay.unread ? `${UNJUDGED_MODEL_REPLY}: ${relay.unread}` : "the model's text" });
      discard(reply);
    }
  }

  #keepForRetry(reply: Reply | undefined): void {
    const { wasTold } = this.#progress;
    this.interrupted = reply && { reply, asked: this.#latest.rewritten, wasTold, answered: this.#answered };
  }

  /** Gives the model the outcomes as its calls' results, in a call like any other. Absent if it gave no answer. */
  async #askAgain(
    editor: Editor,
    answer: JsonObject,
    stopped: StoppedCall[],
  ): Promise<{ relayed?: Relayed } | undefined> {
    const sent = await this.#latest.parseAgain();
    editor.followUp(
      sent,
      answer,
      stopped.map(({ outcome }) => outcomeJson(outcome)),
    );
    this.#progress.toldModel();
    this.#latest = await Inference.of(this.#request, sent, true, readingOf(this.#turn), this.#ports);
    const call = {
      ...(await this.#latest.call()),
      internal: true,
      basis: () => OWN_CALL.followUp,
    };
    let next: { relayed?: Relayed } | undefined;
    await this.#ports.submit({
      signal: this.#turn.signal,
      decode: async () => call,
      undecoded: () => call,
      relay: async (reply, checks) => {
        if (reply.status >= 300) return discard(reply);
        this.#answered.push(...stopped);
        next = { relayed: await this.#relayOne(reply, checks) };
      },
      // The turn is then ended without the model.
      refuse() {},
    });
    return next;
  }

  async #endTurn(editor: Editor, last: JsonObject, stopped: StoppedCall[]): Promise<Relayed | undefined> {
    const text = stoppedText(stopped, this.#turn);
    const body = Readable.from([Buffer.from(editor.say(text, this.#turn.writer.framing !== undefined, last))]);
    if (this.#turn.signal.aborted) return undefined;
    await new AnswerRelay({ status: 200, headers: {}, body }, this.#turn, this.#progress, true, this.#ports).run();
    return { stopped, calls: 0 };
  }
}

export const readingOf = ({ dialect, conversation }: Turn) => ({ dialect, session: conversation.session });

const reminder = ({ call, outcome }: StoppedCall) => ({
  notice: noticeLine(outcomeJson(withCall(outcome, call))),
  outcome: outcomeJson(outcome),
  request: outcome.status === "pending" ? outcome.approval?.name : undefined,
});
