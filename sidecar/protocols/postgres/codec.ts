import type { JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { formatAuthority, type Target } from "../../capture/target.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";

/** Who is connected to what. Every call of a session carries it, so that an approval binds it. */
export interface Identity {
  target: Target;
  url: URL;
  database: string;
  user: string;
  /** The name of the credential that it logs in with, if any. */
  credentials?: string[];
}

export function identify(target: Target, database: string, user: string): Identity {
  const url = new URL(`postgresql://${formatAuthority(target)}/${encodeURIComponent(database)}`);
  return { target, url, database, user };
}

type ToolName = "connect" | "login" | "query" | "prepare" | "copy" | "function";

/** Only what has `sql` can have an effect. The rest is scanned, and counts as a read. */
export function proposalOf(identity: Identity, name: ToolName, args: JsonObject = {}): Proposal {
  const { target, url, database, user, credentials } = identity;
  return {
    protocol: "postgres",
    tool: { server: target.host, name },
    destination: url.href,
    host: target.host,
    arguments: { database, user, ...args },
    headers: {},
    credentials,
    housekeeping: args.sql === undefined,
  };
}

/** Something that the agent has said on a session, and what to do with it either way. */
export interface Step extends Pick<Call, "proposal" | "unreadable" | "previewer"> {
  /** The proposal with the facts that only the server has. */
  reread?(): Promise<Proposal>;
  /** Resolves when its answer is over. */
  send(checks: ReplyChecks): Promise<void>;
  refuse(outcome: Outcome, wasSent: boolean): void;
}

export class StepCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #step: Step;
  readonly #url: URL;
  #checks?: ReplyChecks;
  #sent = false;
  #refused = false;

  constructor(step: Step, { url }: Identity, signal: AbortSignal) {
    this.#step = step;
    this.#url = url;
    this.signal = signal;
  }

  async decode(): Promise<Call> {
    const { reread } = this.#step;
    const call = this.undecoded();
    if (reread) call.reread = async () => ({ ...this.undecoded(), proposal: await reread() });
    return call;
  }

  undecoded(): Call {
    const { proposal, unreadable, previewer } = this.#step;
    const exchange = (): Promise<void> => {
      this.#sent = true;
      return this.#step.send(this.#checks as ReplyChecks);
    };
    return { proposal, unreadable, previewer, request: { via: "session", url: this.#url, exchange } };
  }

  beforeSend(checks: ReplyChecks): void {
    this.#checks = checks;
  }

  /** A message on a session has no reply of its own. */
  async relay(): Promise<void> {}

  refuse(outcome: Outcome): void {
    if (this.#refused) return;
    this.#refused = true;
    this.#step.refuse(outcome, this.#sent);
  }
}
