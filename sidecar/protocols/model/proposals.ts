import { LRUCache } from "lru-cache";
import { canonicalJson, type JsonObject, stringifyJson, textFields } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { sha256 } from "#core/effect/http/content.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Conversation } from "../../conversations/conversation.ts";
import type { Conversations } from "../../conversations/conversations.ts";
import type { ReleasedCall, Submit } from "../../pipeline/codec.ts";
import { outcomeJson } from "../respond.ts";
import type { CallSlot, ResultSlot, ToolCall } from "./dialect.ts";
import { ProposalCodec, type ProposalContext, readArguments } from "./proposal-codec.ts";
import { isStandIn, standIn } from "./stand-in.ts";

const REMEMBERED_BYTES = 8 * 2 ** 20;
const MAX_PARALLEL_CALLS = 32;

type Written = Parameters<CallSlot["write"]>[0];

export interface ProposalPorts extends Pick<ProposalContext, "catalog" | "redirected"> {
  submit: Submit;
  conversations: Conversations;
  clock: Clock;
}

/** One request to a model, as far as the calls in its response need it. */
export interface Turn extends Pick<ProposalContext, "signal" | "offered" | "conversation" | "goal" | "ruleset"> {
  /** By call. A stream may repeat a call, and judging it again would spend a second approval. */
  settled: Map<string, Written | undefined>;
}

/** What became of a call that the agent was given, kept until its result comes back. */
type GivenCall = { session: string } & ({ original: Written; outcome: string } | { report?: ReleasedCall["report"] });

/** The same for a call as it was given to the agent and as it comes back, although the agent writes its JSON anew. */
const callKey = (call: ToolCall): string =>
  sha256(canonicalJson([call.name, readArguments(call).args ?? call.arguments]));

/** Two conversations may make the same call. A stand-in names its own trace, and so is known in any. */
const fateKey = (call: ToolCall, session: string): string => `${isStandIn(call) ? "" : session} ${callKey(call)}`;

/** Judges the calls that a model proposes, and follows each to its result in the next request. */
export class ProposedCalls {
  readonly #ports: ProposalPorts;
  /** By `fateKey`, and by id for an agent that leaves the history with the provider. */
  readonly #fates = new LRUCache<string, GivenCall>({
    max: 2000,
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: (fate) => JSON.stringify(fate).length + 1000,
  });

  constructor(ports: ProposalPorts) {
    this.#ports = ports;
  }

  /** Puts a stand-in in the place of each call that may not run. True if there was one. */
  async settle(slots: CallSlot[], turn: Turn): Promise<boolean> {
    const { submit, clock, catalog, redirected } = this.#ports;
    // The calls of one message wait under one deadline, and reach the agent together.
    const context = { ...turn, catalog, redirected, waitingSince: clock.now() };
    const handled: { codec: ProposalCodec; done: Promise<void> }[] = [];
    let changed = false;
    try {
      for (const [position, slot] of slots.entries()) {
        // With no ids, two equal calls in one message are two calls, and so are equal calls in two events.
        const key = slot.id === slot.name ? `${turn.settled.size} ${position}` : `${slot.id} ${callKey(slot)}`;
        if (!turn.settled.has(key) || slots.findIndex(({ id }) => id === slot.id) !== position) {
          const codec = new ProposalCodec(slot, context);
          handled.push({ codec, done: submit(codec) });
          const ruling = await codec.ruling;
          turn.settled.set(
            key,
            "status" in ruling ? this.#stopped(slot, ruling, turn) : this.#released(slot, ruling, codec, turn),
          );
        }
        const replacement = turn.settled.get(key);
        if (replacement) slot.write(replacement);
        changed ||= replacement !== undefined;
      }
    } finally {
      // The agent may have left while a later call waited for its decision.
      for (const { codec } of handled) codec.delivered(!turn.signal.aborted);
    }
    await Promise.all(handled.map(({ done }) => done));
    return changed;
  }

  /** The conversation whose call is answered last, for an agent that leaves the history with the provider. */
  sessionAnswered(results: ResultSlot[], calls: CallSlot[]): string | undefined {
    return calls.length === 0 ? this.#fates.get(`id ${results.at(-1)?.id}`)?.session : undefined;
  }

  /** Shows the model its own call and CB4A's outcome, where the agent saw a stand-in. True if the request changed. */
  reconcile(calls: CallSlot[], results: ResultSlot[], { session }: Conversation): boolean {
    const waiting = new Map<string, CallSlot[]>();
    for (const call of calls) waiting.set(call.id, [...(waiting.get(call.id) ?? []), call]);
    let changed = false;
    for (const [index, result] of results.entries()) {
      const call = waiting.get(result.id)?.shift();
      // A released call is reported on in the very next request, so older ones need no look.
      const matters = !call || index >= results.length - MAX_PARALLEL_CALLS || isStandIn(call);
      const fate = matters ? this.#fates.get(call ? fateKey(call, session) : `id ${result.id}`) : undefined;
      if (fate && "original" in fate) {
        // A copy, because the request is masked in place.
        call?.write({ ...fate.original, arguments: parseJson(stringifyJson(fate.original.arguments)) as JsonObject });
        result.fail(fate.outcome, fate.original.name);
        changed = true;
      } else if (fate?.report) {
        fate.report(
          textFields(result.value)
            .flatMap(({ path, text }) => (/(^|\.)type$/.test(path) ? [] : text))
            .join("\n"),
        );
        fate.report = undefined;
      }
    }
    return changed;
  }

  #released(slot: CallSlot, released: ReleasedCall, codec: ProposalCodec, { conversation }: Turn): undefined {
    const { conversations, clock } = this.#ports;
    const matches = codec.trafficMatcher(released.decision);
    if (matches) conversations.expect({ conversation, traceId: released.traceId, matches });
    conversation.gaveToolCalls(clock.now());
    this.#remember(slot.id, slot, { session: conversation.session, report: released.report });
  }

  #stopped(slot: CallSlot, outcome: Outcome, { conversation: { session } }: Turn): Written {
    const original = { name: slot.name, arguments: readArguments(slot).args ?? {} };
    const replacement = standIn(original.name, original.arguments, outcome);
    this.#remember(slot.id, replacement, { session, original, outcome: outcomeJson(outcome) });
    return replacement;
  }

  #remember(id: string, given: ToolCall, fate: GivenCall): void {
    this.#fates.set(fateKey(given, fate.session), fate).set(`id ${id}`, fate);
  }
}
