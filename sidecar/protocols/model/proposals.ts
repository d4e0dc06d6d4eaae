import { LRUCache } from "lru-cache";
import { InvalidInput } from "#core/contract/errors.ts";
import { canonicalJson, isJsonObject, type JsonObject, stringifyJson, textFields } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Sequel } from "../../gate/handoffs.ts";
import type { Permit } from "../../gate/permit.ts";
import type { Catalog } from "../mcp/catalog.ts";
import { outcomeJson } from "../respond.ts";
import type { ResultSlot, Slot, ToolCall } from "./dialect.ts";
import { type Offered, routingOf, sequelOf } from "./routing.ts";
import { isStandIn, standIn } from "./stand-in.ts";

const REMEMBERED_BYTES = 8 * 2 ** 20;
const MAX_PARALLEL_CALLS = 32;

type Written = Parameters<Slot["write"]>[0];

/** One request to a model, as far as the calls in its response need it. */
export interface Turn {
  signal: AbortSignal;
  offered: Offered[];
  session?: string;
  goal?: string;
  ruleset?: Ruleset;
  /** By call. A stream may repeat a call, and judging it again would spend a second approval. */
  settled: Map<string, Written | undefined>;
}

/** The calls of one message. They wait under one deadline, and reach the agent together. */
interface Batch {
  waitingSince: number;
  permitted: { permit: Permit; sequel?: Sequel }[];
}

/** What became of a call that the agent was given, kept until its result comes back. */
type Fate = { original: Written; outcome: string } | { report?: Permit["report"] };

function readArguments({ arguments: given }: ToolCall): { args?: JsonObject; unreadable?: string } {
  try {
    const value = typeof given === "string" ? parseJson(given.trim() || "{}") : given;
    return isJsonObject(value) ? { args: value } : { unreadable: "a tool's arguments must be a JSON object" };
  } catch (error) {
    if (error instanceof InvalidInput) return { unreadable: error.message };
    throw error;
  }
}

/** The same for a call as it was given to the agent and as it comes back, although the agent writes its JSON anew. */
const keyOf = (call: ToolCall): string =>
  sha256(canonicalJson([call.name, readArguments(call).args ?? call.arguments]));

/** Judges the calls that a model proposes, and follows each to its result in the next request. */
export class Proposals {
  readonly #gate: Gate;
  readonly #catalog: Catalog;
  /** Under Redirect capture, what the sidecar cannot read does not leave. */
  readonly #redirected: boolean;
  /** By `keyOf`, and by id for an agent that leaves the history with the provider. */
  readonly #fates = new LRUCache<string, Fate>({
    max: 2000,
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: (fate) => JSON.stringify(fate).length + 1000,
  });

  constructor(gate: Gate, catalog: Catalog, redirected: boolean) {
    this.#redirected = redirected;
    this.#gate = gate;
    this.#catalog = catalog;
  }

  /** Puts a stand-in in the place of each call that may not run. True if there was one. */
  async settle(slots: Slot[], turn: Turn): Promise<boolean> {
    const batch: Batch = { waitingSince: Date.now(), permitted: [] };
    let changed = false;
    for (const [position, slot] of slots.entries()) {
      // With no ids, two equal calls in one message are two calls, and so are equal calls in two events.
      const key = slot.id === slot.name ? `${turn.settled.size} ${position}` : `${slot.id} ${keyOf(slot)}`;
      const isRepeat = turn.settled.has(key) && slots.findIndex(({ id }) => id === slot.id) === position;
      const replacement = isRepeat ? turn.settled.get(key) : await this.#judge(slot, turn, batch);
      turn.settled.set(key, replacement);
      if (replacement) slot.write(replacement);
      changed ||= replacement !== undefined;
    }
    // The agent may have left while a later call waited for its decision.
    for (const { permit, sequel } of batch.permitted) {
      if (turn.signal.aborted) permit.finish({ result: "unsent" });
      else permit.release(sequel);
    }
    return changed;
  }

  /** Shows the model its own call and CB4A's outcome, where the agent saw a stand-in. True if the request changed. */
  reconcile(calls: Slot[], results: ResultSlot[]): boolean {
    const waiting = new Map<string, Slot[]>();
    for (const call of calls) waiting.set(call.id, [...(waiting.get(call.id) ?? []), call]);
    let changed = false;
    for (const [index, result] of results.entries()) {
      const call = waiting.get(result.id)?.shift();
      // A released call is reported on in the very next request, so older ones need no look.
      const matters = !call || index >= results.length - MAX_PARALLEL_CALLS || isStandIn(call);
      const fate = matters ? this.#fates.get(call ? keyOf(call) : `id ${result.id}`) : undefined;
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

  async #judge(
    slot: Slot,
    { offered, session, goal, ruleset, signal }: Turn,
    batch: Batch,
  ): Promise<Written | undefined> {
    const tool = offered.find(({ name }) => name === slot.name) ?? { name: slot.name };
    const { args, unreadable } = readArguments(slot);
    const seesGit = this.#redirected || this.#gate.hasCarried("git");
    const routing = ruleset && routingOf(tool, args ?? {}, offered, { catalog: this.#catalog, ruleset, seesGit });
    const destination = routing?.listing?.server.href ?? "pod";
    const proposal: Proposal = {
      protocol: "model",
      tool: { ...tool, server: "pod" },
      destination,
      host: "",
      arguments: args,
      headers: {},
      session,
      goal,
    };
    const { permit, outcome } = await this.#gate.admit(proposal, {
      signal,
      unreadable,
      waitingSince: batch.waitingSince,
      leftToWire: routing?.isCertain,
    });
    if (permit) {
      batch.permitted.push({ permit, sequel: routing && sequelOf(permit.decision, routing) });
      this.#remember(slot.id, slot, { report: permit.report });
      return undefined;
    }
    const original = { name: slot.name, arguments: proposal.arguments ?? {} };
    const replacement = standIn(original.name, original.arguments, outcome);
    this.#remember(slot.id, replacement, { original, outcome: outcomeJson(outcome) });
    return replacement;
  }

  #remember(id: string, given: ToolCall, fate: Fate): void {
    this.#fates.set(keyOf(given), fate).set(`id ${id}`, fate);
  }
}
