import type { JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { Answers, type BegunTurn, type ModelPorts, readingOf } from "./answers.ts";
import type { Dialect } from "./apis/dialect.ts";
import { beginTurn } from "./begin-turn.ts";
import { pairCalls, reportResults, restoreStoppedCalls } from "./earlier-calls.ts";
import { Inference } from "./inference.ts";
import type { InterruptedAnswer, InterruptedAnswers } from "./interrupted.ts";
import { adoptRequests, type Told, tellDecisions } from "./notices.ts";
import { Progress } from "./progress.ts";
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
  #decoded?: BegunTurn & { told?: Told };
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
    const earlier = pairCalls(this.#dialect.calls(sent), this.#dialect.results(sent));
    const parsed = { sent, earlier };
    const { turn, follows } = beginTurn(this.#request.exchange, this.#dialect, parsed, this.#ports);
    reportResults(earlier, turn.conversation);
    const restored = turn.rewritable && restoreStoppedCalls(earlier);
    adoptRequests(parsed, turn, this.#ports.clock.now());

    const interrupted = await this.#ports.interrupted.take(this.#request);
    if (interrupted) return this.#answerAgain(sent, turn, interrupted);
    const told = await tellDecisions(parsed, turn, follows, this.#ports);
    const wasTold = told?.changed === true;
    const inference = await Inference.of(this.#request, sent, restored || wasTold, readingOf(turn), this.#ports);
    this.#decoded = { turn, inference, told, progress: new Progress(turn.editor, wasTold), answered: [] };
    return inference.call();
  }

  /** For a request that is itself held, because of the tools that it asks the provider to run. */
  keepAlive(): void {
    this.#decoded?.turn.writer.keepAliveIfQuiet();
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
    const answers = new Answers(this.#request, this.#decoded, this.#ports);
    if (await answers.relay(reply, checks)) told?.delivered();
    else if (answers.interrupted) await this.#ports.interrupted.keep(this.#request, { ...answers.interrupted, told });
  }

  refuse(outcome: Outcome): void {
    this.#request.refuse(outcome);
  }

  /** Nothing goes to the model: the agent gets the answer that its first attempt was waiting for. */
  async #answerAgain(sent: JsonObject, turn: Turn, interrupted: InterruptedAnswer): Promise<Call> {
    const { reply, asked, wasTold, answered, told } = interrupted;
    const latest = asked ? (parseJson(asked.toString()) as JsonObject) : sent;
    const inference = await Inference.of(this.#request, latest, asked !== undefined, readingOf(turn), this.#ports);
    this.#decoded = { turn, inference, told, progress: new Progress(turn.editor, wasTold), answered };
    const { proposal } = await inference.call();
    const deliver = () => this.relay(reply, this.#checks as ReplyChecks).then(() => true);
    return {
      proposal,
      request: { via: "agent", deliver },
      basis: () => "a retry, which got its first attempt's answer",
    };
  }
}
