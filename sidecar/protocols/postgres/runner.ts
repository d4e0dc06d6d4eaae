import { serialize } from "pg-protocol";
import type { Json, JsonObject } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type Conduct, conductOf } from "#core/effect/sql/conduct.ts";
import { parameterText } from "#core/effect/sql/wire.ts";
import { CallFailure } from "../../pipeline/outcomes.ts";
import { Answer, type Described } from "./answer.ts";
import type { Backend, Request } from "./backend.ts";
import type { Budgets } from "./budget.ts";
import type { SessionCalls, SessionStep } from "./calls.ts";
import { type Identity, proposalOf } from "./codec.ts";
import type { CopyIn } from "./copy-in.ts";
import { rowEstimator } from "./estimate.ts";
import { BACKEND, Fields, FRONTEND, type Message } from "./messages.ts";
import type { Peer } from "./peer.ts";
import { Named, type Portal, type Statement, Statements } from "./prepared.ts";
import type { BoundSettings } from "./settings.ts";
import { quoteName } from "./startup.ts";
import { isPlain, mayChangeReading, type Reading } from "./text.ts";

/** What follows such a statement cannot be read until the server has answered it. */
const CHANGES_SESSION = /\b(copy|prepare|deallocate|discard)\b/i;
const ENDS_TRANSACTION = /^\s*(rollback|abort|commit|end)\b[^;]*(;\s*)?$/i;

export interface SessionParts {
  agent: Peer;
  server: Peer;
  backend: Backend;
  calls: SessionCalls;
  identity: Identity;
  settings: BoundSettings;
  budgets: Budgets;
}

/** A request that changes what the server holds. The change is made here as it is sent, and undone if it fails. */
export interface Change extends Pick<Request, "bytes" | "hear"> {
  apply?(): () => void;
}

type Judged = Omit<SessionStep, "send" | "refuse">;

export const fetchFrom = (portal: string): string => `FETCH FROM ${quoteName(portal || "unnamed")}`;

const newPipeline = () => ({
  begun: false,
  executed: false,
  changedReading: false,
  /** Whether a result may yet be withheld. */
  gaveRows: false,
  wrote: false,
  endedTransaction: false,
});

/** Has a session's statements judged and sent, and keeps the picture of the session by which they are read. */
export class Runner {
  readonly statements: Statements;
  readonly portals: Named<Portal>;
  statementsRun = 0;
  readonly #ports: SessionParts;
  readonly #copy: CopyIn;
  #hadOtherReading = false;
  /** A portal whose judgement holds only while the session stays as it is. Any call but its Execute closes it. */
  #fragilePortal?: string;
  /** What has been sent since the server was last ready. */
  #pipeline = newPipeline();

  constructor(ports: SessionParts, copy: CopyIn) {
    this.#ports = ports;
    this.#copy = copy;
    this.statements = new Statements(ports.budgets.held);
    this.portals = new Named(ports.budgets.held);
  }

  /** Takes in what the server has reported, which is up to date between pipelines. */
  refresh(): void {
    if (this.#pipeline.begun) return;
    if (this.#ports.backend.transaction === "I") this.portals.clear();
    if (!isPlain(this.reading)) this.#hadOtherReading = true;
  }

  get reading(): Reading {
    const { parameters } = this.#ports.backend;
    if (this.#pipeline.changedReading) return {};
    const standardStrings = parameters.get("standard_conforming_strings") === "on";
    return { encoding: parameters.get("client_encoding"), standardStrings };
  }

  /** Outside a transaction block a Sync commits, so it waits until it is known that no result is withheld. */
  async sync(): Promise<void> {
    const { backend } = this.#ports;
    const { gaveRows, wrote, endedTransaction } = this.#pipeline;
    if (gaveRows && wrote && (backend.transaction === "I" || endedTransaction)) await backend.settle();
    this.#sendSync();
  }

  #sendSync(): void {
    this.#ports.backend.send({ bytes: serialize.sync() });
    this.#endPipeline();
  }

  /**
   * A Bind that no Execute follows is judged as its statement. The server plans it, which runs functions, and from then
   * on SQL can run the portal as a cursor, even from inside a function.
   */
  async bind(portal: Portal, changes: Change[]): Promise<void> {
    const { statement, parameters } = portal;
    const prepared = this.statements.executedBy(statement.sql);
    const answer = await this.submit(this.#query(statement, portal, prepared), changes, statement);
    if (!answer) return;
    portal.approved = answer.approved;
    const changesReading = this.#followSettings(conductOf(statement.sql, parameters.map(parameterText), prepared));
    // An EXECUTE looks up its statement only when it runs.
    const isFragile = answer.approved || prepared.size > 0 || changesReading;
    if (isFragile && answer.checks.enforced) this.#fragilePortal = portal.name;
  }

  /** The portal of an Execute that comes apart from its Bind. */
  claim(name: string): Portal | undefined {
    if (this.#fragilePortal === name) this.#fragilePortal = undefined;
    return this.portals.get(name);
  }

  /** `request` is a Query or an Execute, and `before` what was held back for it. */
  async run(statement: Statement, portal: Portal | undefined, before: Change[], request: Change): Promise<void> {
    const { backend } = this.#ports;
    const { sql } = statement;
    const prepared = this.statements.executedBy(sql);
    const conduct = conductOf(sql, portal?.parameters.map(parameterText) ?? [], prepared);
    const endsTransaction = conduct.some(({ transaction }) => transaction === "ends");
    if (endsTransaction && this.#pipeline.gaveRows) await backend.settle();

    let completed = 0;
    // EXECUTE can run any statement that Parse has made, even a PREPARE or a SET.
    const texts = [sql, ...prepared.values()];
    const changesSession = texts.some((text) => CHANGES_SESSION.test(text));
    const follow = ({ type, bytes }: Message): undefined => {
      if (type === BACKEND.commandComplete)
        this.statements.follow(sql, completed++, new Fields(bytes).string().toString());
    };
    const changes = [...before, { ...request, hear: changesSession ? follow : undefined }];
    // An approval that was spent on the Bind is not asked for again.
    const judged = portal?.approved ? { sql: fetchFrom(portal.name), types: [], bytes: 0 } : statement;
    const isWhole = typeOf(request) === FRONTEND.query;
    const pipeline = this.#pipeline;
    const inBlock = backend.transaction !== "I";
    this.#copy.begin(sql);
    const answer = await this.submit(this.#query(judged, portal, prepared), changes, statement);
    if (!answer) return;

    answer.approved ||= portal?.approved ?? false;
    pipeline.gaveRows ||= answer.checks.enforced && conduct.some(({ givesRows }) => givesRows);
    pipeline.endedTransaction ||= endsTransaction;
    const staysOpen = (inBlock || conduct[0]?.transaction === "begins") && !pipeline.endedTransaction;
    answer.commits = isWhole && !staysOpen && (pipeline.wrote || inBlock);
    this.statementsRun++;
    const changesReading = this.#followSettings(conduct);
    // A pipeline hears of a new reading only at its end. One that the session once had, any rollback can bring back.
    if (this.#pipeline.begun && (changesReading || this.#hadOtherReading)) this.#pipeline.changedReading = true;
    if (changesSession) await backend.catchUp();
  }

  #query({ sql, types, doubt }: Statement, portal: Portal | undefined, prepared: Map<string, string>): Judged {
    const { identity } = this.#ports;
    const args: JsonObject = { sql, parameters: portal?.parameters ?? [] };
    if (types.some((type) => type !== 0)) args.types = types;
    if (prepared.size > 0) args.prepared = Object.fromEntries(prepared);
    const reread = async () => proposalOf(identity, "query", { ...args, settings: await this.#settings(sql, portal) });
    return { proposal: proposalOf(identity, "query", args), unreadable: doubt, reread };
  }

  /** True if the way in which statements are read may change. */
  #followSettings(conduct: Conduct[]): boolean {
    const names = conduct.flatMap(({ settings }) => settings);
    for (const name of names) this.#ports.settings.add(name);
    return names.some(mayChangeReading);
  }

  /** Resolves to nothing if the changes were not sent. */
  async submit(step: Judged, changes: Change[], described: Described): Promise<Answer | undefined> {
    const { backend, calls } = this.#ports;
    const last = changes.at(-1) as Change;
    const isWhole = typeOf(last) === FRONTEND.query || typeOf(last) === FRONTEND.functionCall;
    if (backend.skipping) return undefined;
    this.#closeFragilePortal();
    const { proposal, unreadable, reread } = step;
    let sent: Answer | undefined;
    let gated = false;
    const rereadGated = (read: () => Promise<Proposal>) => () => {
      gated = true;
      return read();
    };
    await calls.submit({
      proposal,
      unreadable,
      reread: reread && rereadGated(reread),
      // In a pipeline that has begun, a Sync of ours would commit it.
      previewer: () => (this.#pipeline.begun ? undefined : rowEstimator(proposal, changes, this.#ports)),
      send: (checks, answered) => {
        const answer = new Answer(checks, described);
        answer.approved = gated;
        this.#pipeline.wrote ||= !checks.onlyReads();
        for (const change of changes) this.send(change, answer, change === last ? answered : undefined);
        if (isWhole) this.#endPipeline();
        sent = answer;
      },
      refuse: (error) => {
        backend.fail(error);
        if (isWhole) this.#sendSync();
      },
    });
    return sent;
  }

  send(change: Change, answer?: Answer, answered?: () => void): void {
    const undo = change.apply?.();
    this.#pipeline.begun ||= typeOf(change) === FRONTEND.bind || typeOf(change) === FRONTEND.execute;
    this.#pipeline.executed ||= typeOf(change) === FRONTEND.execute;
    const { unanswered } = this.#ports.budgets;
    const size = change.bytes.length;
    unanswered.add(size);
    const settled = (failed: boolean): void => {
      unanswered.add(-size);
      if (failed) undo?.();
      if (!answered) return;
      // After the agent has its answer.
      queueMicrotask(() => answer?.done(failed));
      answered();
    };
    this.#ports.backend.send({ bytes: change.bytes, hear: change.hear, answer, settled });
  }

  #closeFragilePortal(): void {
    const name = this.#fragilePortal;
    if (name === undefined) return;
    this.#fragilePortal = undefined;
    const apply = () => this.portals.set(name, undefined);
    this.send({ bytes: serialize.close({ type: "P", name }), hear: () => null, apply });
  }

  /** For a statement that needs a person. No approval is asked for or spent on one that the server would not run. */
  async #settings(sql: string, portal: Portal | undefined): Promise<Json> {
    const { backend, settings } = this.#ports;
    await backend.settle();
    const aborted = backend.skipping || (backend.transaction === "E" && !this.#pipeline.executed);
    if (aborted && !backend.skipping && ENDS_TRANSACTION.test(sql)) return null;
    if (aborted) throw new CallFailure("transaction-aborted", "its transaction has failed, and must be rolled back");
    if (portal && portal.boundAfter !== this.statementsRun) {
      throw new CallFailure("portal-stale", "other statements ran after it was bound, so it must be bound again");
    }
    return settings.read(backend, this.#pipeline.begun);
  }

  #endPipeline(): void {
    this.#pipeline = newPipeline();
  }
}

const typeOf = ({ bytes }: Change): string => String.fromCharCode(bytes[0] as number);
