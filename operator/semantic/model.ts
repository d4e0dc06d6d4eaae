import type { Opinion, Question } from "#core/contract/opinion.ts";

/** The server works, and would not or could not answer this one question. An agent's text can bring that about. */
export class NoAnswerError extends Error {
  override name = "NoAnswerError";
}

export interface Model {
  readonly name: string;
  /** The questions that it can answer. It is asked no others. */
  readonly topics: readonly Question["topic"][];
  /** Why it cannot answer now, where that is known without asking. */
  readonly problem?: string;
  /** It throws where there is no valid answer, or as soon as the signal aborts. */
  ask(question: Question, signal: AbortSignal): Promise<Opinion>;
}
