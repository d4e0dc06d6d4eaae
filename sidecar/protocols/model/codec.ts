import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Conversations } from "../../conversations/conversations.ts";
import type { Call, Codec, ReplyChecks, ServerRequest } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { type Dialect, objectsIn, textAt } from "./dialect.ts";
import type { HistoryScreen, Screening } from "./history.ts";
import { hostedProposal } from "./hosted.ts";
import type { ProposedCalls, Turn } from "./proposals.ts";
import { relayAnswer } from "./response.ts";

const MAX_GOAL = 2000;

export interface ModelPorts {
  policies(): Policies | undefined;
  conversations: Conversations;
  proposals: ProposedCalls;
  history: HistoryScreen;
}

/** All that is kept of a request while its model thinks. The parsed history, several times its size, is not. */
interface Asked {
  turn: Turn;
  screening: Screening;
  asStream: boolean;
}

/** One request to a model. */
export class ModelCodec implements Codec {
  readonly signal: AbortSignal;
  readonly protocol: EndpointProtocol;
  readonly #request: AgentRequest;
  readonly #dialect: Dialect;
  readonly #ports: ModelPorts;
  #parsed?: Promise<JsonObject>;
  #asked?: Asked;

  constructor(request: AgentRequest, dialect: Dialect, parsed: Promise<JsonObject>, ports: ModelPorts) {
    this.signal = request.exchange.signal;
    this.protocol = dialect.protocol;
    this.#request = request;
    this.#dialect = dialect;
    this.#parsed = parsed;
    this.#ports = ports;
  }

  async decode(): Promise<Call> {
    const sent = (await this.#parsed) ?? {};
    this.#parsed = undefined;
    const { proposals, history, conversations } = this.#ports;
    const { url, headers } = this.#request.exchange;
    const [dialect, policies] = [this.#dialect, this.#ports.policies()];
    const [calls, results] = [dialect.calls(sent), dialect.results(sent)];
    const conversation = conversations.open(
      headers["x-cb4a-session"] ??
        proposals.sessionAnswered(results, calls) ??
        openingWords(sent, dialect) ??
        "unnamed",
    );
    conversation.askedModel(headers["x-cb4a-goal"] ?? dialect.goal(sent)?.slice(0, MAX_GOAL));
    const restored = proposals.reconcile(calls, results, conversation);
    const screening = policies
      ? history.screen(sent, dialect.results(sent), policies.ruleset, policies.enforcing)
      : { fresh: [], removed: [] };
    const turn: Turn = {
      conversation,
      goal: headers["x-cb4a-goal"],
      offered: dialect.offered(sent),
      ruleset: policies?.ruleset,
      signal: this.signal,
      settled: new Map(),
    };
    const asStream =
      sent.stream === true || url.searchParams.get("stream") === "true" || url.searchParams.get("alt") === "sse";
    this.#asked = { turn, screening, asStream };
    const outgoing = await this.#outgoing(restored || screening.removed.length > 0 ? stringifyJson(sent) : undefined);
    return this.#call(outgoing, this.#asked, { model: sent.model ?? null }, dialect.hosted(sent));
  }

  undecoded(): Call {
    return this.#request.undecoded();
  }

  async relay(reply: Reply, results: ReplyChecks): Promise<void> {
    if (!this.#asked) return relayResult(this.#request, reply, results);
    const { turn, screening, asStream } = this.#asked;
    const { history, proposals } = this.#ports;
    history.sent(screening);
    if (screening.removed.length > 0) results.note([...new Set(screening.removed)].join("; "));
    if (reply.status >= 300) return relayResult(this.#request, reply, results);
    const [request, dialect] = [this.#request, this.#dialect];
    await relayAnswer(reply, results, { request, dialect, asStream, settle: (slots) => proposals.settle(slots, turn) });
  }

  refuse(outcome: Outcome): void {
    this.#request.refuse(outcome);
  }

  async #outgoing(rewritten: string | undefined): Promise<ServerRequest & { body?: Buffer }> {
    const { exchange, body: given } = this.#request;
    const { "content-encoding": coding, "content-length": _, ...plain } = exchange.headers;
    const headers = {
      ...plain,
      ...(coding && !rewritten && { "content-encoding": coding }),
      "accept-encoding": "identity",
    };
    const body = rewritten ? Buffer.from(rewritten) : exchange.method === "POST" ? await given.bytes() : undefined;
    return { ...this.#request.outgoing({ headers }), body };
  }

  /** The request is shown by its model's name, and its texts are scanned. */
  #call(
    request: ServerRequest & { body?: Buffer },
    { turn, screening }: Asked,
    summary: JsonObject,
    hosted: ReturnType<Dialect["hosted"]>,
  ): Call {
    const propose = (body: JsonObject): Proposal => {
      const content = { arguments: request.body ? { body } : ({} as JsonObject), attachments: screening.fresh };
      const inference = { ...this.#request.proposal(content), session: turn.conversation.session };
      const tools = hosted.map((tool) => hostedProposal(tool, inference));
      return tools.length > 0 ? { ...inference, parts: [inference, ...tools] } : inference;
    };
    // Hashing megabytes is left for the rare request that needs an approval.
    const reread = async () => ({ request, proposal: propose({ ...summary, sha256: sha256(request.body ?? "") }) });
    return { request, proposal: propose(summary), reread };
  }
}

/** A conversation is known by its first words, which every later request repeats. */
function openingWords(request: JsonObject, { history: [field = ""] }: Dialect): string | undefined {
  const first = objectsIn(request[field]).find(({ role }) => role === "user");
  const content = first?.content ?? first?.parts ?? textAt(request[field]);
  const text =
    textAt(content) ||
    objectsIn(content)
      .map((part) => textAt(part.text))
      .join("");
  return text ? sha256(text).slice(0, 12) : undefined;
}
