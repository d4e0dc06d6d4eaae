/** An agent that has not come back to its model for this long has left the conversation. */
const TOOL_RUN_MS = 600_000;

/** What is known of one conversation between the agent and a model. */
export class Conversation {
  readonly session: string;
  /** What the user last asked for. */
  goal?: string;
  /** Its git traffic has met the sidecar, so a push to a named remote is taken to do so too. */
  usesGitOverHttp = false;
  /** When the agent was given tool calls whose results the model has not had yet. */
  #calledAt?: Date;

  constructor(session: string) {
    this.session = session;
  }

  askedModel(goal: string | undefined): void {
    this.goal = goal ?? this.goal;
    this.#calledAt = undefined;
  }

  gaveToolCalls(now: Date): void {
    this.#calledAt = now;
  }

  isRunningTools(now: Date): boolean {
    return this.#calledAt !== undefined && now.getTime() - this.#calledAt.getTime() < TOOL_RUN_MS;
  }
}
