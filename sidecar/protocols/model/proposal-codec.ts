import { type Decision, type JudgedEffect, LEFT_TO_WIRE } from "#core/contract/decision.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { deferred } from "#runtime/deferred.ts";
import type { Conversation } from "../../conversations/conversation.ts";
import type { Call, Codec, ReleasedCall } from "../../pipeline/codec.ts";
import type { ListedTool, ToolCatalog } from "../mcp/catalog.ts";
import { toolProposal } from "../mcp/proposals.ts";
import type { ToolCall } from "./dialect.ts";
import { type Offered, predictRoute, type Route, trafficMatcher } from "./routing.ts";

const GIT_OVER_HTTP = "this conversation has used git over HTTP, so its push is expected on the wire";

const isPushLeftToWire = ({ clearedBy, shell, host }: JudgedEffect): boolean =>
  clearedBy === LEFT_TO_WIRE && shell?.program === "git" && !host;

export interface ProposalContext {
  signal: AbortSignal;
  offered: Offered[];
  conversation: Conversation;
  /** From the request's header, which comes before the pod's annotation. */
  goal?: string;
  ruleset?: Ruleset;
  catalog: ToolCatalog;
  /** Under Redirect capture, what the sidecar cannot read does not leave. */
  redirected: boolean;
  waitingSince: Date;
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

/** A tool call that a model proposes. To let it run is to hand it to the agent. */
export class ProposalCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #ruling = deferred<ReleasedCall | Outcome>();
  readonly #delivery = deferred<boolean>();
  readonly #call: ToolCall;
  readonly #context: ProposalContext;
  #routed?: { args: JsonObject; route: Route };

  constructor(call: ToolCall, context: ProposalContext) {
    this.signal = context.signal;
    this.#call = call;
    this.#context = context;
  }

  /** Resolves once it is known whether the agent may have the call. */
  get ruling(): Promise<ReleasedCall | Outcome> {
    return this.#ruling.promise;
  }

  delivered(reachedAgent: boolean): void {
    this.#delivery.resolve(reachedAgent);
  }

  trafficMatcher(decision: Decision): ((wire: Decision) => boolean) | undefined {
    return this.#routed && trafficMatcher(decision, this.#routed.args, this.#routed.route);
  }

  async decode(): Promise<Call> {
    const { offered, conversation, ruleset, catalog, redirected } = this.#context;
    const { args, unreadable } = readArguments(this.#call);
    if (!args) throw unreadable;
    const unrouted = this.undecoded();
    const local = { ...unrouted.proposal, arguments: args };
    if (!ruleset) return { ...unrouted, proposal: local };

    const seesGit = redirected || conversation.usesGitOverHttp;
    const route = predictRoute(local.tool, args, offered, { catalog, ruleset, seesGit });
    this.#routed = { args, route };
    const { listing } = route;
    return {
      ...unrouted,
      proposal: { ...local, destination: listing?.server.href ?? "pod" },
      leftToWire: route.isCertain,
      basis: ({ effects }) => (!redirected && effects.some(isPushLeftToWire) ? GIT_OVER_HTTP : undefined),
      reread: listing && (async () => ({ ...unrouted, proposal: asWireCall(local, listing), proposed: true })),
    };
  }

  undecoded(): Call {
    const { offered, conversation, goal, waitingSince } = this.#context;
    const { name } = this.#call;
    const tool = { ...(offered.find((one) => one.name === name) ?? { name }), server: "pod" };
    const deliver = (released: ReleasedCall): Promise<boolean> => {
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
      waitingSince,
    };
  }

  /** Nothing replies to a proposal. Its result comes in the conversation's next request. */
  async relay(): Promise<void> {}

  refuse(outcome: Outcome): void {
    this.#ruling.resolve(outcome);
  }
}

/**
 * A person is asked about the call that the agent will send, so that the approval binds it exactly and is spent there.
 * A server can copy the name of a local tool, so the call is judged as that too.
 */
function asWireCall(local: Proposal, { server, headers, name, ...definition }: ListedTool): Proposal {
  const wire = toolProposal({ server, headers }, name, { arguments: local.arguments ?? {} }, definition);
  return { ...wire, session: local.session, goal: local.goal, otherReadings: [local] };
}
