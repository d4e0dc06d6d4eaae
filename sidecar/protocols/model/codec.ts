import type { JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { sha256 } from "#core/effect/http/content.ts";
import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";
import { userWords } from "../../conversations/user-words.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { isEventStream } from "../sse.ts";
import { AnswerWriter } from "./answer-writer.ts";
import { Answers, type ModelPorts } from "./answers.ts";
import type { Dialect } from "./apis/dialect.ts";
import { pairCalls, reportResults, restoreStoppedCalls } from "./earlier-calls.ts";
import { Inference, isSigned } from "./inference.ts";
import type { InterruptedAnswers } from "./interrupted.ts";
import { adoptRequests, type Told, tellDecisions } from "./notices.ts";
import type { Turn } from "./turn.ts";
import { unjudged } from "./unjudged.ts";

export type CodecPorts = ModelPorts & { interrupted: InterruptedAnswers };

/** An agent's request to a model. */
export class ModelCodec implements Codec {
  readonly signal: AbortSignal;
  readonly protocol: EndpointProtocol;
  readonly #request: AgentRequest;
  readonly #dialect: Dialect;
  readonly #ports: CodecPorts;
  /** Dropped once it is decoded, so that it is not kept while the model thinks. */
  #parsed?: Promise<JsonObject>;
  #decoded?: { turn: Turn; inference: Inference; told?: Told };
  #checks?: ReplyChecks;

  constructor(request: AgentRequest, dialect: Dialect, parsed: Promise<JsonObject>, ports: CodecPorts) {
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
    const turn = this.#beginTurn(sent);
    const earlier = pairCalls(this.#dialect.calls(sent), this.#dialect.results(sent));
    reportResults(earlier, turn.conversation);
    const restored = turn.rewritable && restoreStoppedCalls(earlier);
    adoptRequests(earlier, turn, this.#ports.clock.now());

    const retried = await this.#ports.interrupted.take(this.#request);
    const told = retried ? retried.told : await tellDecisions(sent, earlier, turn, this.#ports);
    turn.wasTold = told?.changed === true;
    const inference = new Inference(this.#request, sent, restored || turn.wasTold, turn, this.#ports);
    this.#decoded = { turn, inference, told };
    return retried ? this.#answeredAgain(await inference.call(), retried.reply) : inference.call();
  }

  undecoded(): Call {
    return this.#request.undecoded();
  }

  beforeSend(checks: ReplyChecks): void {
    this.#checks = checks;
  }

  async relay(reply: Reply, checks: ReplyChecks): Promise<void> {
    if (!this.#decoded) return relayResult(this.#request, reply, unjudged(checks, reply, "its request was unreadable"));
    const { turn, inference, told } = this.#decoded;
    const { exchange } = this.#request;
    if (reply.status >= 300 || (reply.headers["content-encoding"] && !checks.enforced)) {
      inference.sent(checks);
      if (!turn.writer.committed) return relayResult(this.#request, reply, unjudged(checks, reply, "it is compressed"));
      // The wait has used up the status line. Every client tries again after a broken connection, and is then told.
      discard(reply);
      return exchange.cut();
    }
    turn.writer.head = { status: reply.status, headers: reply.headers };
    if (isEventStream(reply.headers["content-type"])) turn.writer.framing ??= this.#dialect.framing(exchange);
    const answers = new Answers(this.#request, inference, turn, this.#ports);
    if (await answers.relay(reply, checks)) told?.delivered();
    else if (answers.interrupted)
      await this.#ports.interrupted.keep(this.#request, { reply: answers.interrupted, told });
  }

  refuse(outcome: Outcome): void {
    this.#request.refuse(outcome);
  }

  #beginTurn(sent: JsonObject): Turn {
    const { exchange } = this.#request;
    const { headers, url } = exchange;
    const [dialect, { conversations, policies, clock }] = [this.#dialect, this.#ports];
    const { first, last } = userWords(dialect.userMessages(sent));
    const stored = dialect.storedHistory?.continued(sent);
    // A conversation is known by its first words, which every later request repeats.
    const opening = stored ?? first;
    const session =
      headers["x-cb4a-session"] ??
      conversations.sessionFor(stored) ??
      (opening ? sha256(opening).slice(0, 12) : "unnamed");
    const conversation = conversations.open(session);
    const { editor } = dialect;
    const rewritable = editor !== undefined && !isSigned(headers);
    conversation.askedModel(headers["x-cb4a-goal"] ?? last, rewritable);
    return {
      ...{ signal: this.signal, dialect, editor, rewritable, conversation, session },
      keepsCalls: dialect.keepsCalls?.(sent) === true,
      join: editor?.joiner(),
      writer: new AnswerWriter(exchange, dialect.streams(sent, url) ? dialect.framing(exchange) : undefined, clock),
      offered: dialect.offered(sent),
      goal: headers["x-cb4a-goal"],
      ruleset: policies()?.ruleset,
      answers: 0,
      wasTold: false,
      waitedFor: new Set(),
    };
  }

  /** Nothing goes to the model: the agent gets the answer that its first attempt was waiting for. */
  #answeredAgain({ proposal }: Call, reply: Reply): Call {
    const deliver = () => this.relay(reply, this.#checks as ReplyChecks).then(() => true);
    return {
      proposal,
      request: { via: "agent", deliver },
      basis: () => "a retry, which got its first attempt's answer",
    };
  }
}
