import type { JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Conversations } from "../../conversations/conversations.ts";
import type { Decisions } from "../../link/decisions.ts";
import type { ReleasedCall, Submit } from "../../pipeline/codec.ts";
import { explainAnswer } from "../../pipeline/outcomes.ts";
import { outcomeJson } from "../respond.ts";
import type { CallSlot } from "./apis/dialect.ts";
import { callKey, ProposalCodec, type ProposalPorts, readArguments } from "./proposal-codec.ts";
import { describeCall, type ParsedCall, STOPPED_TOOL, shellStandIn, stoppedToolStandIn, withCall } from "./stand-in.ts";
import type { Turn } from "./turn.ts";

export interface ProposedCallPorts extends ProposalPorts {
  submit: Submit;
  conversations: Conversations;
  decisions: Pick<Decisions, "waitForAll">;
  clock: Clock;
}

/** A call that is taken out of the answer, because no stand-in fits it. */
export interface StoppedCall {
  call: ParsedCall;
  parts: JsonObject[];
  outcome: Outcome;
}

/** What the agent reads in place of these calls. Where the model cannot be told, this is all that it will know of them. */
export const stoppedText = (stopped: StoppedCall[], { rewritable }: Turn): string =>
  stopped
    .map(
      ({ call, outcome }) =>
        `CB4A stopped ${call.name}. ${rewritable ? outcome.message : outcomeJson(withCall(outcome, call))}`,
    )
    .join("\n");

interface Proposed {
  /** A stream may repeat a call. Judging it again would spend a second approval. */
  slots: [CallSlot, ...CallSlot[]];
  codec: ProposalCodec;
  ruling: ReleasedCall | Outcome;
}

const isOutcome = (ruling: Proposed["ruling"]): ruling is Outcome => "status" in ruling;

/** The tool calls in one answer of a model. Each goes through the pipeline as a call of its own. */
export class ProposedCalls {
  readonly #turn: Turn;
  readonly #ports: ProposedCallPorts;
  readonly #calls = new Map<string, Proposed>();
  readonly #undelivered = new Set<Proposed>();
  #stops = false;

  constructor(turn: Turn, ports: ProposedCallPorts) {
    this.#turn = turn;
    this.#ports = ports;
  }

  /** Whether any call was stopped. From then on, the rest of the answer waits for `settle`. */
  get stops(): boolean {
    return this.#stops;
  }

  get size(): number {
    return this.#calls.size;
  }

  async propose(slots: CallSlot[]): Promise<void> {
    for (const [position, slot] of slots.entries()) {
      // With no ids, two equal calls in one message are two calls, and so are equal calls in two events.
      const isNamed = slot.id !== slot.name && slots.findIndex(({ id }) => id === slot.id) === position;
      const key = isNamed ? `${slot.id} ${callKey(slot)}` : String(this.#calls.size);
      if (this.#calls.get(key)?.slots.push(slot)) continue;
      const proposed: Proposed = { slots: [slot], ...(await this.#judge(slot)) };
      this.#calls.set(key, proposed);
      this.#undelivered.add(proposed);
      this.#stops ||= isOutcome(proposed.ruling);
    }
  }

  /** Waits for the decisions on the calls that are held. Nothing is spent until the wait is over. */
  async waitForDecisions(): Promise<void> {
    const { conversation, waitedFor, writer, signal } = this.#turn;
    const now = this.#ports.clock.now();
    const held = [...this.#calls.values()].flatMap((proposed) => {
      const outcome = isOutcome(proposed.ruling) && proposed.ruling.status === "pending" ? proposed.ruling : undefined;
      const awaited = conversation.awaited.find(({ name }) => name === outcome?.approval?.name);
      return outcome && awaited && awaited.until > now && !waitedFor.has(awaited.name)
        ? { proposed, outcome, awaited }
        : [];
    });
    if (held.length === 0) return;
    await writer.keepAliveDuring(
      this.#ports.decisions.waitForAll(
        held.map(({ awaited }) => awaited),
        signal,
      ),
    );
    for (const { proposed, outcome, awaited } of held) {
      const { answer } = awaited;
      if (!answer && awaited.until <= this.#ports.clock.now()) waitedFor.add(awaited.name);
      if (!answer || signal.aborted) continue;
      conversation.forget(awaited.name);
      if (answer.state === "approved" || answer.state === "granted")
        Object.assign(proposed, await this.#judge(proposed.slots[0]));
      else proposed.ruling = { ...explainAnswer(answer), traceId: outcome.traceId };
    }
  }

  /** Puts a stand-in in the place of each stopped call that can have one, and gives the others. */
  replaceStopped(): StoppedCall[] {
    const { editor, rewritable, offered, conversation, keepsCalls } = this.#turn;
    const takesStoppedTool = !editor || keepsCalls || offered.some(({ name }) => name === STOPPED_TOOL);
    return [...this.#calls.values()].flatMap(({ slots, ruling: outcome }) => {
      if (!isOutcome(outcome)) return [];
      const call = { name: slots[0].name, arguments: readArguments(slots[0]).args ?? {} };
      const awaited = conversation.awaited.find(({ name }) => name === outcome.approval?.name);
      if (awaited) awaited.call = describeCall(call);
      const standIn =
        shellStandIn(call, outcome, rewritable) ?? (takesStoppedTool && stoppedToolStandIn(call, outcome));
      if (!standIn) return { call, outcome, parts: slots.flatMap(({ parts }) => parts) };
      for (const slot of slots) slot.write(standIn);
      return [];
    });
  }

  /** Ends the calls that were let through since last time. They reach the agent now, unless it has left. */
  deliver(reachesAgent = !this.#turn.signal.aborted): void {
    for (const { slots, codec, ruling } of this.#undelivered) {
      codec.delivered(reachesAgent);
      if (reachesAgent && !isOutcome(ruling)) this.#follow(slots[0], codec, ruling);
    }
    this.#undelivered.clear();
  }

  async #judge(slot: CallSlot): Promise<Pick<Proposed, "codec" | "ruling">> {
    const codec = new ProposalCodec(slot, this.#turn, this.#ports);
    void this.#ports.submit(codec);
    return { codec, ruling: await codec.ruling };
  }

  /** Its traffic, and then its result, belong to its trace. */
  #follow(slot: CallSlot, codec: ProposalCodec, { decision, traceId, report }: ReleasedCall): void {
    const { conversation } = this.#turn;
    const traffic = codec.expectedTraffic(decision, traceId);
    if (traffic) this.#ports.conversations.expect({ conversation, traceId, ...traffic });
    conversation.gaveCall([callKey(slot), `id ${slot.id}`], { traceId, report }, this.#ports.clock.now());
  }
}
