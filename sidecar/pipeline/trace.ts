import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Outcome } from "#core/contract/outcome.ts";
import type { NoteRecord } from "#core/contract/record.ts";
import { Abort } from "#runtime/abort.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Span, Telemetry } from "#runtime/telemetry.ts";
import type { CallSource } from "../conversations/conversations.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Authority } from "./authority.ts";
import type { CallRecorder, EndedCall } from "./call-recorder.ts";
import type { Call, Codec, ReplySummary } from "./codec.ts";
import { answeredResult, brokenResult, type ReplyHead } from "./ending.ts";
import { JudgedCall } from "./judged-call.ts";
import { agentGone, type CallFailure, type Stop } from "./outcomes.ts";

const MAX_NOTES = 100;

export interface TracePorts {
  recorder: Pick<CallRecorder, "begin" | "end" | "note">;
  config: { current(): ActiveConfig | undefined };
  clock: Clock;
  telemetry?: Telemetry;
}

/**
 * How far one call has come. Each stage says what it did, and the first ending is written as the call's record:
 * `stopped` before a permit, `answered` or `released` after one, and `failed` at any time.
 */
export class Trace {
  /** Where in a conversation with a model the call comes from. */
  source?: CallSource;
  readonly codec: Codec;
  /** Aborts when the agent goes away, or the call is cut. */
  readonly givenUp = new Abort();
  readonly #ports: TracePorts;
  readonly #recorder: Pick<CallRecorder, "begin" | "end">;
  readonly #ownId = randomUUID().replaceAll("-", "");
  readonly #openedAt: Date;
  #joinedId?: string;
  #span?: Span;
  #judged?: JudgedCall;
  #permit?: { authority?: Authority; at: Date };
  #sent = false;
  #head?: ReplyHead;
  #withheld?: Stop;
  #notes?: Set<string>;
  #ended = false;
  #cutWith?: Outcome;
  readonly #agentLeft = (): void => this.givenUp.abort(this.codec.signal.reason);

  constructor(codec: Codec, ports: TracePorts, recorder: Pick<CallRecorder, "begin" | "end"> = ports.recorder) {
    this.#recorder = recorder;
    this.codec = codec;
    this.#ports = ports;
    this.#openedAt = ports.clock.now();
    recorder.begin();
    // All the calls of one session listen to its signal.
    if (codec.signal instanceof AbortSignal) setMaxListeners(0, codec.signal);
    if (codec.signal.aborted) this.#agentLeft();
    else codec.signal.addEventListener("abort", this.#agentLeft);
  }

  /** A model's proposal, the traffic that it becomes and every retry of that share one trace. */
  get id(): string {
    return this.#joinedId ?? this.source?.traceId ?? this.#ownId;
  }

  /** `givenUp`, for what takes only a real signal. */
  get signal(): AbortSignal {
    return this.givenUp.signal;
  }

  get judgedCall(): JudgedCall | undefined {
    return this.#judged;
  }

  /** For the next hop, where spans are exported. */
  get traceparent(): string | undefined {
    return this.#span?.traceparent;
  }

  /** Whether nobody waits for the call any longer, so that nothing more may be spent or sent for it. */
  get abandoned(): boolean {
    return this.#ended || this.givenUp.aborted;
  }

  get ended(): boolean {
    return this.#ended;
  }

  join(traceId: string | undefined): void {
    this.#joinedId = traceId ?? this.#joinedId;
  }

  judging({ proposal, traceId }: Call): void {
    this.#joinedId ??= traceId;
    this.#span ??= this.#ports.telemetry?.span("cb4a.call", proposal.headers.traceparent);
  }

  judged(judged: JudgedCall): JudgedCall {
    this.#judged = judged;
    return judged;
  }

  permitted(authority: Authority | undefined): void {
    if (this.#permit) throw new Error("a permit covers one request");
    this.#permit = { authority, at: this.#ports.clock.now() };
  }

  /** From here on the call may have run. Throws if it has been given up meanwhile. */
  sending(): void {
    if (this.abandoned) throw agentGone();
    this.#sent = true;
  }

  replied({ status, headers }: ReplyHead): void {
    this.#head = { status, headers };
  }

  stopped(stop: Stop): Outcome {
    this.#end({ stop });
    return this.#outcome(stop);
  }

  released(): void {
    this.#end({ result: "released" });
  }

  /** The call goes on to be `answered`. */
  withheld(stop: Stop): Outcome {
    this.#withheld ??= stop;
    return this.#outcome(stop);
  }

  /** Gives the text of the result, if the agent gets it and this is the first ending. */
  answered(report: ReplySummary): string | undefined {
    if (this.#ended) return undefined;
    // A withheld result is exactly what must not be kept.
    const kept = this.#withheld ? { ...report, text: undefined } : report;
    this.#end({ result: answeredResult(this.#head, report), report: kept, stop: this.#withheld });
    return kept.text;
  }

  failed(error: unknown): Outcome {
    if (this.#cutWith) return this.#cutWith;
    const request = this.#judged?.call.request;
    const { result, stop } = brokenResult(error, request && "url" in request ? request.url.host : "", this.#sent);
    this.#end({ result: this.#permit && result, stop, error: this.givenUp.aborted ? undefined : error });
    return this.#outcome(stop);
  }

  /** Tells the agent, unless a cut has. */
  refuse(outcome: Outcome): void {
    if (!this.#cutWith) this.codec.refuse(outcome);
  }

  /** Ends the call now, and breaks off whatever it still waits for, sends or receives. */
  cut(cause: CallFailure): void {
    if (this.#cutWith) return;
    if (this.#ended) this.noteOnce(`it was cut off, because ${cause.message}`);
    this.#cutWith = this.failed(cause);
    this.codec.refuse(this.#cutWith);
    this.givenUp.abort(cause);
  }

  /** The agent's connection may outlive the call by far. */
  close(): void {
    this.codec.signal.removeEventListener("abort", this.#agentLeft);
  }

  /** Something that was learned of the call after its record was written. */
  note(topic: NoteRecord["topic"], text: string): void {
    if (this.#judged) this.#ports.recorder.note(this.#judged, this.id, topic, text);
  }

  /** A socket or a stream can show the same thing without end. */
  noteOnce(text: string): void {
    this.#notes ??= new Set();
    if (this.#notes.has(text) || this.#notes.size >= MAX_NOTES) return;
    this.#notes.add(text);
    this.note("result", text);
  }

  #outcome(stop: Stop): Outcome {
    return { ...stop, approval: stop.approval ?? this.#permit?.authority?.approval, traceId: this.id };
  }

  #end({ result, report, stop, error }: Pick<EndedCall, "result" | "report" | "stop" | "error">): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#recorder.end(this.#judged ?? this.#unjudged(stop), {
      result,
      report,
      error,
      traceId: this.id,
      stop: stop && this.#outcome(stop),
      status: this.#head?.status,
      authority: this.#permit?.authority,
      openedAt: this.#openedAt,
      startedAt: this.#permit?.at,
      endedAt: this.#ports.clock.now(),
      span: this.#span,
    });
  }

  /** With no configuration there is no key for its digests, and the call can only be counted. */
  #unjudged(stop?: Stop): JudgedCall | undefined {
    const config = this.#ports.config.current();
    return config && JudgedCall.unreadable(this.codec.undecoded(), stop?.message, config, this.id);
  }
}
