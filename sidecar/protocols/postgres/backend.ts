import { serialize } from "pg-protocol";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Answer } from "./answer.ts";
import { outcomeError, SQLSTATE } from "./errors.ts";
import { BACKEND, errorField, Fields, FRONTEND, HEADER_BYTES, type Message } from "./messages.ts";
import type { PasswordMask } from "./password.ts";
import type { Peer } from "./peer.ts";

/** The messages with which the server ends its answer to each request, unless that fails. */
const ENDS: Record<string, string> = {
  [FRONTEND.parse]: BACKEND.parseComplete,
  [FRONTEND.bind]: BACKEND.bindComplete,
  [FRONTEND.close]: BACKEND.closeComplete,
  [FRONTEND.describe]: BACKEND.rowDescription + BACKEND.noData,
  [FRONTEND.execute]: BACKEND.commandComplete + BACKEND.emptyQuery + BACKEND.portalSuspended,
  [FRONTEND.sync]: BACKEND.ready,
  [FRONTEND.query]: BACKEND.ready,
  [FRONTEND.functionCall]: BACKEND.ready,
};
const UNASKED: string[] = [BACKEND.notice, BACKEND.notification, BACKEND.parameterStatus];

/** No server can parse it. So the server fails where the agent is told of a failure, and the two stay in step. */
const STAND_IN = serialize.parse({ name: "cb4a_refusal", text: "cb4a_stopped_a_statement_here" });

const UNDONE = "Like any error, this fails its transaction, so no change in that is kept.";

export interface Request {
  bytes: Buffer;
  answer?: Answer;
  /** Hears each message of the answer first. What it gives, the agent gets instead, and `null` is nothing. */
  hear?(message: Message): Buffer | null | undefined;
  /** True if the agent is to get nothing of an answer that is too large to hear. */
  unseen?: boolean;
  /** `failed` is also true where the server passed over it, because an earlier request had failed. */
  settled?(failed: boolean): void;
}

type Awaited = Omit<Request, "bytes"> & { type: string; failed: boolean };

/** The server's side of a session. It answers in order, so each message belongs to the oldest request still open. */
export class Backend {
  /** What the server has reported of its settings. */
  readonly parameters = new Map<string, string>();
  /** With which the agent may cancel a statement. */
  cancelKey?: Buffer;
  transaction = "I";
  /** After a failure in a pipeline, the server passes over everything up to the next Sync. */
  skipping = false;
  /** Whether the server waits for the data of a COPY. */
  copying = false;
  /** Whether the agent has been told why the server is closing. */
  saidGoodbye = false;
  readonly #server: Peer;
  readonly #agent: Peer;
  readonly #mask: PasswordMask;
  readonly #awaited: Awaited[];
  /** Its checks serve for what comes between calls. */
  #latest: Answer;
  /** After a result is withheld, the agent expects nothing but ReadyForQuery. */
  #muted = false;
  /** Set where the session ends as soon as the server is ready. */
  #lastWords?: Buffer;
  #closed = false;
  #wake?: () => void;

  /** A session begins with the server still to say that it is ready, in answer to the `login`. */
  constructor(server: Peer, agent: Peer, mask: PasswordMask, login: Answer) {
    this.#server = server;
    this.#agent = agent;
    this.#mask = mask;
    this.#latest = login;
    const settled = (failed: boolean): void => login.done(failed);
    this.#awaited = [{ type: FRONTEND.sync, failed: false, answer: login, settled }];
  }

  get unanswered(): number {
    return this.#awaited.length;
  }

  /** Whether the server is yet to say that it is ready. Until then, it is not known what has failed. */
  get busy(): boolean {
    return ENDS[this.#awaited.at(-1)?.type ?? ""] === BACKEND.ready;
  }

  send({ bytes, ...request }: Request): void {
    const type = String.fromCharCode(bytes[0] as number);
    if (type === FRONTEND.sync) this.skipping = false;
    if (this.skipping) {
      request.settled?.(true);
      return;
    }
    if (type in ENDS) this.#awaited.push({ ...request, type, failed: false });
    this.#latest = request.answer ?? this.#latest;
    this.#server.write(bytes);
  }

  /** Makes the server fail at this point. The agent gets `error` in place of the server's own. */
  fail(error: Buffer | null): void {
    this.send({ bytes: STAND_IN, hear: () => error });
  }

  /** Ends a COPY with a failure, in the same way. */
  failCopy(error: Buffer | null): void {
    const [copy] = this.#awaited;
    if (!copy || !this.copying) return;
    copy.hear = ({ type }) => (type === BACKEND.error ? error : undefined);
    this.copying = false;
    this.#server.write(serialize.copyFail("CB4A stopped the data"));
  }

  /** Only one caller waits at a time. It is also let go when the session ends. */
  async until(holds: () => boolean): Promise<void> {
    while (!this.#closed && !holds()) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** Resolves when all that was sent is answered, or when the server wants the data of a COPY. */
  catchUp(): Promise<void> {
    if (this.unanswered > 0 && !this.busy) this.#server.write(serialize.flush());
    return this.until(() => this.unanswered === 0 || this.copying);
  }

  /**
   * Catches up. If a result was withheld, the agent has had an error and takes the rest of its pipeline to be passed
   * over, so the server is made to fail too.
   */
  async settle(): Promise<void> {
    await this.catchUp();
    if (!this.#muted || this.skipping || this.#closed) return;
    this.fail(null);
    await this.catchUp();
  }

  /** Relays until the connection ends, and then throws the cause. */
  async run(): Promise<never> {
    try {
      for (;;) {
        let message: Message | undefined = await this.#server.next();
        // The agent gets these before the pipeline spends any time on their records.
        this.#agent.socket.cork();
        for (; message?.unread === 0; message = this.#server.poll()) this.#receive(message);
        this.#agent.socket.uncork();
        if (message) await this.#receiveInPieces(message);
        this.#wake?.();
        await this.#agent.drained();
      }
    } finally {
      this.#closed = true;
      this.#wake?.();
    }
  }

  #receive(message: Message): void {
    const { type, bytes } = message;
    this.#mask.cover(bytes.subarray(HEADER_BYTES));
    this.#note(message);
    const [request] = this.#awaited;
    const answer = request?.answer ?? this.#latest;
    if (UNASKED.includes(type)) this.#agent.write(answer.showRemark(message));
    else if (type === BACKEND.error && errorField(message, "V") === "FATAL") this.#goodbye(message, answer);
    else this.#answers(request, message, answer);
  }

  #answers(request: Awaited | undefined, message: Message, answer: Answer): void {
    const { type } = message;
    const replaced = request?.hear?.(message);
    if (replaced !== null && this.#muted) this.#passOver(message);
    else if (replaced !== null) this.#show(replaced ?? answer.show(message), answer);
    if (!request) return;
    if (type === BACKEND.error) this.#failed(request);
    else if (ENDS[request.type]?.includes(type)) this.#awaited.shift()?.settled?.(request.failed);
  }

  #note({ type, bytes }: Message): void {
    if (type === BACKEND.ready) this.transaction = bytes.toString("latin1", HEADER_BYTES);
    else if (type === BACKEND.copyIn) this.copying = true;
    else if (type === BACKEND.error) this.copying = false;
    else if (type === BACKEND.keyData) this.cancelKey = Buffer.from(bytes.subarray(HEADER_BYTES));
    else if (type === BACKEND.parameterStatus) {
      const fields = new Fields(bytes);
      this.parameters.set(fields.string().toString(), fields.string().toString());
    }
  }

  #show(shown: Buffer | Outcome, { commits }: Answer): void {
    this.#muted = !Buffer.isBuffer(shown);
    if (Buffer.isBuffer(shown)) this.#agent.write(shown);
    // After an ordinary error, the agent would take its change to be undone.
    else if (commits) this.#lastWords = outcomeError("FATAL", shown, SQLSTATE.resolutionUnknown);
    else this.#agent.write(outcomeError("ERROR", { ...shown, message: `${shown.message} ${UNDONE}` }));
  }

  #passOver({ type, bytes }: Message): void {
    if (type === BACKEND.copyIn) this.failCopy(null);
    if (type !== BACKEND.ready) return;
    this.#muted = false;
    if (this.#lastWords) {
      this.saidGoodbye = true;
      this.#agent.close(this.#lastWords);
    } else if (this.transaction === "T") {
      // The agent has had an error, so it takes its transaction to have failed.
      this.fail(null);
      this.send({ bytes: serialize.sync() });
    } else this.#agent.write(bytes);
  }

  /** Later requests are settled first, so that what each had changed is undone in the right order. */
  #failed(request: Awaited): void {
    request.failed = true;
    if (ENDS[request.type] === BACKEND.ready) return;
    const sync = this.#awaited.findIndex(({ type }) => type === FRONTEND.sync);
    this.skipping = sync === -1;
    const passedOver = this.#awaited.splice(0, sync === -1 ? this.#awaited.length : sync);
    for (const one of passedOver.reverse()) one.settled?.(true);
  }

  /** An approved statement that is cut short must be told as "may have run", which the pipeline does. */
  #goodbye(message: Message, answer: Answer): void {
    if (this.#awaited.some((one) => one.answer?.approved)) throw new Error(errorField(message, "M"));
    this.#agent.write(answer.showRemark(message));
    this.saidGoodbye = true;
  }

  async #receiveInPieces(message: Message): Promise<void> {
    const [request] = this.#awaited;
    const pieces = this.#mask.coverPieces(this.#server.pieces(message));
    if (this.#muted || request?.unseen) for await (const _ of pieces);
    else {
      // Nothing else can be said in the middle of a message.
      this.saidGoodbye = true;
      this.#agent.write(message.bytes);
      for await (const piece of (request?.answer ?? this.#latest).showPieces(pieces)) {
        this.#agent.write(piece);
        await this.#agent.drained();
      }
      this.saidGoodbye = false;
    }
    if (message.type !== BACKEND.error || !request) return;
    this.copying = false;
    this.#failed(request);
  }
}
