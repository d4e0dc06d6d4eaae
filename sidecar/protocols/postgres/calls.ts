import type { Outcome } from "#core/contract/outcome.ts";
import type { ReplyChecks, Submit } from "../../pipeline/codec.ts";
import { type Identity, type Step, StepCodec } from "./codec.ts";
import { errorResponse, outcomeError, SQLSTATE, UnknownStatement } from "./errors.ts";

export interface SessionStep extends Omit<Step, "send" | "refuse"> {
  /** Writes it, and calls `answered` once the server is done with it. */
  send(checks: ReplyChecks, answered: () => void): void;
  /** Gives the agent this error in place of an answer. */
  refuse(error: Buffer): void;
}

/** Takes a session's calls through the pipeline. One is judged at a time, while many may wait for their answers. */
export class SessionCalls {
  readonly #submit: Submit;
  readonly #identity: Identity;
  readonly #endSession: (lastWords: Buffer) => void;
  readonly #unanswered = new Set<(cause: unknown) => void>();
  #attention = new AbortController();
  #judging = false;

  constructor(submit: Submit, identity: Identity, endSession: (lastWords: Buffer) => void) {
    this.#submit = submit;
    this.#identity = identity;
    this.#endSession = endSession;
  }

  /** Resolves as soon as the step is sent or refused. */
  submit(step: SessionStep): Promise<void> {
    const { signal } = this.#attention;
    this.#judging = true;
    return new Promise((resolve) => {
      const decided = (): void => {
        this.#judging = false;
        resolve();
      };
      const send = (checks: ReplyChecks): Promise<void> => {
        decided();
        return this.#send(step, checks);
      };
      const refuse = (outcome: Outcome, wasSent: boolean): void => {
        if (wasSent) this.#endSession(outcomeError("FATAL", outcome));
        else step.refuse(signal.aborted ? CANCELED : refusal(step, outcome));
        decided();
      };
      const { proposal, unreadable, reread, previewer } = step;
      void this.#submit(
        new StepCodec({ proposal, unreadable, reread, previewer, send, refuse }, this.#identity, signal),
      );
    });
  }

  /** Gives up a call that is held for a person. */
  cancel(): void {
    if (!this.#judging) return;
    this.#attention.abort();
    this.#attention = new AbortController();
  }

  /** Nothing more is sent or spent, and what has no answer yet may have run. */
  end(cause: unknown): void {
    for (const lose of this.#unanswered) lose(cause);
    this.#unanswered.clear();
    this.#attention.abort();
  }

  #send(step: SessionStep, checks: ReplyChecks): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#unanswered.add(reject);
      step.send(checks, () => {
        this.#unanswered.delete(reject);
        resolve();
      });
    });
  }
}

const CANCELED = errorResponse("ERROR", SQLSTATE.queryCanceled, "The statement was canceled before it was sent.");

const refusal = ({ unreadable }: SessionStep, outcome: Outcome): Buffer =>
  outcomeError("ERROR", outcome, unreadable instanceof UnknownStatement ? SQLSTATE.unknownStatement : undefined);
