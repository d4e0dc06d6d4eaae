import { type Decision, type JudgedEffect, LEFT_TO_WIRE } from "#core/contract/decision.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { canonicalJson, isJsonObject, type JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { deferred } from "#runtime/deferred.ts";
import type { ExpectedTraffic } from "../../conversations/conversations.ts";
import type { Call, Codec, InterruptedCall, ReleasedCall, ReplyChecks } from "../../pipeline/codec.ts";
import type { ListedTool, ToolCatalog } from "../mcp/catalog.ts";
import { toolProposal } from "../mcp/proposals.ts";
import type { ToolCall } from "./apis/dialect.ts";
import { isCodeMode, type ScriptCall, scriptCalls } from "./code-mode.ts";
import { gatedPush, pushDoesAsSaid, pushesToNamedRemote } from "./push.ts";
import { argumentsOnTheWire, predictRoute, type RemoteCall, trafficMatcher, type WaysOut } from "./routing.ts";
import type { Turn } from "./turn.ts";

const GIT_OVER_HTTP = "this conversation has used git over HTTP, so its push is expected on the wire";

const isPushLeftToWire = (effect: JudgedEffect): boolean =>
  effect.clearedBy === LEFT_TO_WIRE && pushesToNamedRemote(effect);

export interface ProposalPorts {
  catalog: ToolCatalog;
  /** Under Redirect capture, what the sidecar cannot read does not leave. */
  redirected: boolean;
}

export function readArguments({ arguments: given }: ToolCall): { args?: JsonObject; unreadable?: InvalidInput } {
  try {
    const value = typeof given === "string" ? parseJson(given.trim() || "{}") : given;
    return isJsonObject(value)
      ? { args: value }
      : { unreadable: new InvalidInput("a tool's arguments must be a JSON object") };
  } catch (error) {
    if (error instanceof InvalidInput) return { unreadable: error };
    throw error;
  }
}

/** The same for a call as it was given to the agent and as it comes back, although the agent writes its JSON anew. */
export const callKey = (call: ToolCall): string =>
  sha256(canonicalJson([call.name, readArguments(call).args ?? call.arguments]));

/** A tool call that a model proposes. To let it run is to hand it to the agent. */
export class ProposalCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #ruling = deferred<ReleasedCall | Outcome>();
  readonly #delivery = deferred<boolean>();
  readonly #call: ToolCall;
  readonly #turn: Turn;
  readonly #ports: ProposalPorts;
  #checks?: ReplyChecks;
  readonly #remote: RemoteCall[] = [];

  constructor(call: ToolCall, turn: Turn, ports: ProposalPorts) {
    this.signal = turn.signal;
    this.#call = call;
    this.#turn = turn;
    this.#ports = ports;
  }

  /** Resolves once it is known whether the agent may have the call. */
  get ruling(): Promise<ReleasedCall | Outcome> {
    return this.#ruling.promise;
  }

  delivered(reachedAgent: boolean): void {
    this.#delivery.resolve(reachedAgent);
  }

  expectedTraffic(decision: Decision, traceId: string): ExpectedTraffic | undefined {
    const matches = trafficMatcher(decision, this.#remote);
    const push = gatedPush(decision);
    const continues = (wire: Decision) =>
      push && wire.proposal.protocol === "git" && pushDoesAsSaid(push, wire)
        ? { ...pushOnTheWire(decision, traceId), covered: true }
        : undefined;
    return matches && { matches, continues };
  }

  async decode(): Promise<Call> {
    const { offered, conversation, ruleset } = this.#turn;
    const { catalog, redirected } = this.#ports;
    const { args, unreadable } = readArguments(this.#call);
    if (!args) throw unreadable;
    const unrouted = this.undecoded();
    const local = { ...unrouted.proposal, arguments: args };
    if (!ruleset) return { ...unrouted, proposal: local };

    const ways = { catalog, ruleset, redirected, seesGit: redirected || conversation.usesGitOverHttp };
    const route = predictRoute(local.tool, args, offered, ways);
    const { listing } = route;
    const sent = listing ? argumentsOnTheWire(args, local.tool, listing) : args;
    if (listing) this.#remote.push({ listing, args: sent });
    const calls = isCodeMode(local.tool) ? this.#localCallsIn(String(args.input), ways) : undefined;
    const parts = calls && [{ ...local, housekeeping: true }, ...calls.map((call) => scriptPart(local, call))];
    const call: Call = {
      ...unrouted,
      proposal: { ...local, parts, destination: listing?.server.href ?? "pod" },
      leftToWire: route.isCertain,
      basis: ({ effects }) => (!redirected && effects.some(isPushLeftToWire) ? GIT_OVER_HTTP : undefined),
    };
    if (listing)
      return {
        ...call,
        reread: async () => ({ ...unrouted, proposal: asWireCall(local, sent, listing), proposed: true }),
      };
    const repeating = calls?.filter(({ mayRepeat }) => mayRepeat) ?? [];
    if (!parts || repeating.length === 0) return call;
    // A loop of harmless calls asks nobody, so only a script that is gated anyway gets this part.
    const proposal = { ...call.proposal, parts: [...parts, repetitionPart(local, repeating)] };
    return { ...call, reread: async () => ({ ...call, proposal }) };
  }

  /** The calls in a script that will not meet the sidecar as MCP. */
  #localCallsIn(script: string, ways: WaysOut): ScriptCall[] | undefined {
    return scriptCalls(script)?.filter(({ name }) => {
      const { listing } = name.startsWith("mcp__") ? predictRoute({ name }, {}, [], ways) : {};
      if (listing) this.#remote.push({ listing });
      return !listing;
    });
  }

  undecoded(): Call {
    const { offered, conversation, goal } = this.#turn;
    const { name } = this.#call;
    const tool = { ...(offered.find((one) => one.name === name) ?? { name }), server: "pod" };
    const deliver = async (released: ReleasedCall): Promise<boolean> => {
      if (gatedPush(released.decision))
        await this.#checks?.awaitsInput(pushOnTheWire(released.decision, released.traceId));
      this.#ruling.resolve(released);
      return this.#delivery.promise;
    };
    return {
      proposal: {
        protocol: "model",
        tool,
        destination: "pod",
        host: "",
        headers: {},
        session: conversation.session,
        goal,
      },
      request: { via: "agent", deliver },
      traceId: conversation.traceToJoin(callKey(this.#call)),
    };
  }

  beforeSend(checks: ReplyChecks): void {
    this.#checks = checks;
  }

  /** Nothing replies to a proposal. Its result comes in the conversation's next request. */
  async relay(): Promise<void> {}

  refuse(outcome: Outcome): void {
    this.#ruling.resolve(outcome);
  }
}

/** The digest binds the script itself, and each call in it is judged as a part of it. */
function scriptPart(script: Proposal, { name, arguments: args }: ScriptCall): Proposal {
  const tool = { server: "pod", name };
  return args ? { ...script, tool, arguments: args } : { ...script, tool, arguments: {}, knownClass: "unknown" };
}

/** One approval releases the whole script, so the approver must see that its calls are not counted. */
function repetitionPart(script: Proposal, calls: ScriptCall[]): Proposal {
  const names = [...new Set(calls.map(({ name }) => name))].join(", ");
  return scriptPart(script, { name: `a script that can call ${names} any number of times`, mayRepeat: true });
}

const pushOnTheWire = ({ proposal }: Decision, traceId: string): InterruptedCall => ({
  call: proposal,
  state: traceId,
});

/**
 * A person is asked about the call that the agent will send, so that the approval binds it exactly and is spent there.
 * A server can copy the name of a local tool, so the call is judged as that too.
 */
function asWireCall(local: Proposal, args: JsonObject, { server, headers, name, ...definition }: ListedTool): Proposal {
  const wire = toolProposal({ server, headers }, name, { arguments: args }, definition);
  return { ...wire, session: local.session, goal: local.goal, otherReadings: [local] };
}
