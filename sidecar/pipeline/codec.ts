import type { Decision } from "#core/contract/decision.ts";
import type { Effect } from "#core/contract/effect.ts";
import type { Json } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { PreviewDraft } from "#core/decide/preview.ts";
import type { ResultScan, ResultStream } from "#core/decide/result.ts";
import type { Formats } from "#core/detect/formats.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import type { Gist } from "#core/detect/sequence.ts";
import type { CredentialUse } from "#core/effect/http/placeholders.ts";
import type { Abortable } from "#runtime/abort.ts";
import type { SecretMask } from "../credentials/mask.ts";
import type { Room } from "../large/budget.ts";
import type { Thread } from "../large/thread.ts";
import type { Outgoing, Reply } from "../transport/messages.ts";
import type { Stop } from "./outcomes.ts";

/** Translates one call between its protocol and the pipeline. It decides nothing, sends nothing and records nothing. */
export interface Codec {
  /** Aborts when the agent goes away. */
  readonly signal: Abortable;
  /** The open call, such as a socket, of which this is one message among many. Routine repeats are counted on its trace. */
  readonly within?: Codec;
  /** Throws `InvalidInput` if the call cannot be read. */
  decode(): Promise<Call>;
  /** The call with its content unread: what is traced of one that cannot be decoded, and sent where nothing enforces. */
  undecoded(): Call;
  /** Called every few seconds while the call is held for a person, so that its client does not give up. */
  keepAlive?(): void;
  /** For a protocol whose answer may come on another connection, and sooner than the reply. */
  beforeSend?(results: ReplyChecks): void;
  /** Passes the server's reply to the agent. Resolves when the call is over. */
  relay(reply: Reply, results: ReplyChecks): Promise<void>;
  /** Gives the agent an outcome in place of whatever it still waits for. */
  refuse(outcome: Outcome): void;
}

/** For a codec that changes a step or two of another. */
export const forwardingTo = (codec: Codec): Codec => ({
  signal: codec.signal,
  decode: () => codec.decode(),
  undecoded: () => codec.undecoded(),
  keepAlive: () => codec.keepAlive?.(),
  beforeSend: (results) => codec.beforeSend?.(results),
  relay: (reply, results) => codec.relay(reply, results),
  refuse: (outcome) => codec.refuse(outcome),
});

/** Takes a call through the pipeline. A codec uses it for the calls that it finds inside another, and for its own. */
export type Submit = (codec: Codec) => Promise<void>;

/** What is judged, and what is sent if it may be. */
export interface Call {
  proposal: Proposal;
  request: ServerRequest | SessionMessage | Handover;
  /** Which of its placeholders get their secret. The judge sets it, where there are any. */
  credentialUse?: CredentialUse;
  /** Why it could not be read. Under enforcement that refuses it. */
  unreadable?: unknown;
  /** Decodes it again from fresh facts, such as the tool's definition as it is now. Only a gated call pays for this. */
  reread?(): Promise<Call>;
  /** Set where it answers a server that asked for more. `covered` is false if it adds to what was approved. */
  continues?: InterruptedCall & { covered: boolean };
  /** True for a model's proposal that is shown as the call that it will become on the wire, and is spent there. */
  proposed?: boolean;
  /** Whether an effect of a model's proposal is certain to be judged again as traffic. */
  leftToWire?(effect: Effect): boolean;
  /** For the trace: what made the call be read this way, where the call alone does not show it. */
  basis?(decision: Decision): string | undefined;
  /** A sentence that is added to the outcome if the call has to wait for a person. */
  advice?: string;
  /** How to show an approver what it will do, where the protocol has a way. */
  previewer?(decision: Decision): Previewer | undefined;
  /** True for the sidecar's own requests, over which nobody is to be asked. */
  internal?: boolean;
  /** True for the internal call of a preview. It looks like the call that it shows, and must not be taken for it. */
  forPreview?: boolean;
  /** The trace of an earlier attempt, which this one joins. */
  traceId?: string;
}

export interface Previewer {
  /** True if it makes calls of its own. */
  sends?: boolean;
  /** Called only when a person is about to be asked. It must change nothing. */
  take(means: PreviewMeans): Promise<PreviewDraft | undefined>;
}

export interface PreviewMeans {
  /** Takes a call through the pipeline as an internal one. */
  submit: Submit;
  /** Aborts when nobody waits for the preview any longer. */
  signal: AbortSignal;
}

export interface ServerRequest extends Omit<Outgoing, "body" | "signal"> {
  /** A body that is too large to hold is opened only when it is sent. */
  body?: Outgoing["body"] | (() => Promise<Outgoing["body"]>);
}

/** A message on a connection that is already open. It has no `Reply`: the codec takes its checks in `beforeSend`. */
export interface SessionMessage {
  via: "session";
  url: URL;
  /** Writes the message, and resolves once its answer, if it has one, is over. If it rejects, the call may have run. */
  exchange(): Promise<void>;
}

/** For what goes to no server, but to the agent: a model's proposal, which the agent runs itself. */
export interface Handover {
  via: "agent";
  /** Resolves to false if the agent left before it had the proposal. */
  deliver(released: ReleasedCall): Promise<boolean>;
}

export interface ReleasedCall {
  decision: Decision;
  traceId: string;
  /** Adds to the trace what the application later says came of it. */
  report(text: string): void;
}

/** A call that a server has interrupted, and the state with which it may go on. */
export interface InterruptedCall {
  call: Proposal;
  state: Json;
}

/** What a codec shows each part of a reply to, before the agent may have it. */
export interface ReplyChecks {
  /** The credential formats that policies add. */
  formats?: Formats;
  /** False where no policy enforces, so that the reply goes as it is. */
  readonly enforced: boolean;
  /** Whether the call does nothing but read. */
  onlyReads(): boolean;
  /** For what arrives after the reply's head on a socket: the host's injected secrets, as they were and as they are now. */
  secretMasks(): SecretMask[];
  scan(value: Json): ResultScan;
  /** As `scan`, for a value that may be large. One that cannot be scanned is withheld. */
  scanAnySize(value: Json): Promise<ResultScan>;
  /** Has the worker read the beginning of a large result for the pod's history. Absent if it fails. */
  gistApart(text: string): Promise<Gist | undefined>;
  /** For parsing a large result. */
  readonly thread: Thread;
  /** Waits for room to hold this much of a result. Absent if there is none, and the result is to be scanned as it streams. */
  room(bytes: number): Promise<Room | undefined>;
  /** Absent where nothing enforces. */
  scanStream(): ResultStream | undefined;
  /** Tells of masks that the codec put in itself, so that none is written back. The scans tell of their own. */
  masked(places: MaskPlace[]): void;
  /** Gives the outcome that takes the place of a result. */
  withhold(stop: Stop): Outcome;
  /** The connection on which the answer was due has ended. Gives the outcome for that. */
  lost(cause: unknown): Outcome;
  /** The server asks for more before it acts. Resolves once the call's approval, if it has one, covers the answer. */
  awaitsInput(interrupted: InterruptedCall): Promise<void>;
  note(text: string): void;
  /** The result is known, although its stream may stay open. Only the first report counts. */
  done(report: ReplySummary): void;
}

/** What a reply showed. The pipeline works out from it how the call ended. */
export interface ReplySummary {
  /** What the protocol said, where it says more than the HTTP status does. */
  said?: "failed" | "nothing" | "input-required";
  bytes?: number;
  /** The result, or its beginning. The sequence detector remembers it, and the trace keeps a redacted excerpt. */
  text?: string;
  /** Of `text`, where the worker has read it. */
  gist?: Gist;
  /** What was forwarded unread. */
  uninspected?: string;
}
