import { hash } from "node:crypto";
import { serialize } from "pg-protocol";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Json, JsonObject } from "#core/contract/json.ts";
import { parameterText } from "#core/effect/sql/wire.ts";
import { CallFailure } from "../../pipeline/outcomes.ts";
import { Answer, type Described } from "./answer.ts";
import type { Backend, Request } from "./backend.ts";
import type { SessionCalls, SessionStep } from "./calls.ts";
import { type Identity, proposalOf } from "./codec.ts";
import { CopyIn } from "./copy-in.ts";
import { UnknownStatement } from "./errors.ts";
import { BACKEND, Fields, FRONTEND, type Message } from "./messages.ts";
import { MAX_MESSAGE_BYTES, type Peer } from "./peer.ts";
import { Named, type Portal, type Statement, Statements } from "./prepared.ts";
import type { BoundSettings } from "./settings.ts";
import { quoteName } from "./startup.ts";
import { isPlain, mayChangeReading, type Reading, readName, readParameters, readSql } from "./text.ts";

/** How many requests of a pipeline may be unanswered, and how many may be held back. */
const MAX_UNANSWERED = 1024;
const MAX_HELD = 8;
/** What follows such a statement cannot be read until the server has answered it. */
const CHANGES_SESSION = /\b(copy|prepare|deallocate|discard)\b/i;
const CHANGES_SETTINGS = /(^|;|\*\/)\s{0,200}set\b|set_config/im;
const ENDS_TRANSACTION = /^\s*(rollback|abort|commit|end)\b[^;]*(;\s*)?$/i;
const COPY_MESSAGES: string[] = [FRONTEND.copyData, FRONTEND.copyDone, FRONTEND.copyFail];

export interface FrontendPorts {
  agent: Peer;
  server: Peer;
  backend: Backend;
  calls: SessionCalls;
  identity: Identity;
  settings: BoundSettings;
}

/** A request that changes what the server holds. The change is made here as it is sent, and undone if it fails. */
interface Change extends Pick<Request, "bytes" | "hear"> {
  apply?(): () => void;
}

/** A Parse and a Bind carry the agent's data, so they wait to be judged with the Execute that follows them. */
interface Held {
  changes: Change[];
  parsed?: { name: string; statement: Statement };
  bound?: { name: string; portal: Portal };
}

/** The agent has sent what cannot be followed. `unsent` was read, and not passed on. */
export class Unfollowable extends InvalidInput {
  readonly unsent: Buffer[];

  constructor(cause: InvalidInput, unsent: Buffer[]) {
    super(cause.message);
    this.unsent = unsent;
  }
}

/**
 * The agent's side of a session. Up to a Sync, requests are sent without waiting for answers: if one fails, the server
 * passes over the rest, so none runs on a wrong picture. After a Sync, nothing is read until the server is ready.
 */
export class Frontend {
  readonly #ports: FrontendPorts;
  readonly #statements = new Statements();
  readonly #portals = new Named<Portal>();
  readonly #copy: CopyIn;
  #held: Held = { changes: [] };
  #statementsRun = 0;
  #hadOtherReading = false;
  /** What has been sent since the server was last ready. */
  #pipeline = { begun: false, executed: false, changedReading: false };

  constructor(ports: FrontendPorts) {
    this.#ports = ports;
    this.#copy = new CopyIn(ports);
  }

  /** Resolves when the agent says goodbye. */
  async run(): Promise<void> {
    const { agent, server, backend } = this.#ports;
    for (;;) {
      if (!backend.copying && (backend.busy || backend.unanswered > MAX_UNANSWERED)) await backend.catchUp();
      const message = agent.poll() ?? (await agent.next());
      if (message.type === FRONTEND.terminate) return server.write(serialize.end());
      try {
        await this.#receive(message);
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        throw new Unfollowable(error, [...this.#held.changes.map(({ bytes }) => bytes), message.bytes]);
      }
      await server.drained();
    }
  }

  get #reading(): Reading {
    const { parameters } = this.#ports.backend;
    if (this.#pipeline.changedReading) return {};
    const standardStrings = parameters.get("standard_conforming_strings") === "on";
    return { encoding: parameters.get("client_encoding"), standardStrings };
  }

  async #receive(message: Message): Promise<void> {
    const { backend } = this.#ports;
    const { type, bytes, unread } = message;
    if (unread > 0 && type !== FRONTEND.copyData) {
      throw new InvalidInput(`a message is over ${MAX_MESSAGE_BYTES / 2 ** 20} MiB: send large data with COPY`);
    }
    if (backend.copying || COPY_MESSAGES.includes(type)) return this.#copy.receive(message);
    if (backend.skipping && type !== FRONTEND.sync) return;
    if (!this.#pipeline.begun && backend.transaction === "I") this.#portals.clear();
    if (!this.#pipeline.begun && !isPlain(this.#reading)) this.#hadOtherReading = true;
    switch (type) {
      case FRONTEND.query:
        return this.#query(bytes);
      case FRONTEND.parse:
        return this.#parse(bytes);
      case FRONTEND.bind:
        return this.#bind(bytes);
      case FRONTEND.describe:
        return this.#describe(bytes);
      case FRONTEND.execute:
        return this.#execute(bytes);
      case FRONTEND.close:
        return this.#close(bytes);
      case FRONTEND.functionCall:
        return this.#functionCall(bytes);
      case FRONTEND.flush:
        await this.#release();
        return backend.send({ bytes: serialize.flush() });
      case FRONTEND.sync:
        await this.#release();
        return this.#sync();
      default:
        throw new InvalidInput("a message is of no known type");
    }
  }

  #sync(): void {
    this.#ports.backend.send({ bytes: serialize.sync() });
    this.#endPipeline();
  }

  #endPipeline(): void {
    this.#pipeline = { begun: false, executed: false, changedReading: false };
  }

  async #parse(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const name = readName(fields, this.#reading);
    const text = readSql(fields.string(), this.#reading);
    const statement = { ...text, types: fields.list(() => fields.int32()), bytes: bytes.length };
    fields.end();
    if (name !== "") this.#statements.checkRoom();
    await this.#release();
    this.#held.parsed = { name, statement };
    this.#held.changes.push({ bytes, apply: () => this.#statements.set(name, statement) });
  }

  async #bind(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const [name, source] = [readName(fields, this.#reading), readName(fields, this.#reading)];
    if (name !== "") this.#portals.checkRoom();
    if (this.#held.bound || this.#held.parsed?.name !== source) await this.#release();
    const statement = this.#held.parsed?.statement ?? this.#statements.get(source) ?? unknownStatement(source);
    const parameters = readParameters(fields, statement.types, this.#reading);
    // The formats in which it wants the columns.
    fields.list(() => fields.uint16());
    fields.end();
    const portal = { statement, parameters, bytes: bytes.length + statement.bytes, boundAfter: this.#statementsRun };
    this.#held.bound = { name, portal };
    this.#held.changes.push({ bytes, apply: () => this.#portals.set(name, portal) });
  }

  /** The statement or portal that a Describe or a Close is about. */
  #subject(bytes: Buffer) {
    const fields = new Fields(bytes);
    const table = fields.take(1).toString() === "S" ? this.#statements : this.#portals;
    const name = readName(fields, this.#reading);
    fields.end();
    return { table, name };
  }

  async #describe(bytes: Buffer): Promise<void> {
    const { table, name } = this.#subject(bytes);
    const { parsed, bound, changes } = this.#held;
    const isAboutHeld = (table === this.#statements ? parsed : bound)?.name === name;
    if (!isAboutHeld || changes.length >= MAX_HELD) await this.#release();
    this.#held.changes.push({ bytes });
    if (!isAboutHeld) await this.#release();
  }

  async #close(bytes: Buffer): Promise<void> {
    const { table, name } = this.#subject(bytes);
    await this.#release();
    this.#send({ bytes, apply: () => table.set(name, undefined) });
  }

  async #execute(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const name = readName(fields, this.#reading);
    // The most rows that it wants.
    fields.int32();
    fields.end();
    if (this.#held.bound?.name !== name) await this.#release();
    const portal = this.#held.bound?.portal ?? this.#portals.get(name);
    const changes = this.#takeHeld().changes;
    if (!portal || portal.started) {
      // A portal that no Bind made is a cursor, which was judged when it was declared.
      const fetch = { sql: `FETCH FROM ${quoteName(name || "unnamed")}`, types: [], bytes: 0 };
      return this.#run({ ...fetch, columns: portal?.statement.columns }, undefined, changes, { bytes });
    }
    const apply = () => this.#portals.set(name, { ...portal, started: true });
    await this.#run(portal.statement, portal, changes, { bytes, apply });
  }

  async #query(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const statement = { ...readSql(fields.string(), this.#reading), types: [], bytes: bytes.length };
    fields.end();
    if (await this.#leavePipeline()) await this.#run(statement, undefined, [], { bytes });
  }

  async #functionCall(bytes: Buffer): Promise<void> {
    if (!(await this.#leavePipeline())) return;
    const proposal = proposalOf(this.#ports.identity, "function", { sha256: hash("sha256", bytes) });
    const unreadable = new InvalidInput("a FunctionCall names its function by number: call it in SQL");
    await this.#submit({ proposal, unreadable }, [{ bytes }], {});
  }

  /** False where the server would pass over a request that ends a pipeline without a Sync. */
  async #leavePipeline(): Promise<boolean> {
    const { backend } = this.#ports;
    await this.#release();
    if (backend.unanswered > 0) await backend.catchUp();
    return !backend.skipping;
  }

  async #run(statement: Statement, portal: Portal | undefined, before: Change[], request: Change): Promise<void> {
    const { backend, identity, settings } = this.#ports;
    const { sql, types, doubt } = statement;
    const parameters = portal?.parameters ?? [];
    const args: JsonObject = { sql, parameters };
    if (types.some((type) => type !== 0)) args.types = types;
    const prepared = this.#statements.executedBy(sql);
    if (prepared.size > 0) args.prepared = Object.fromEntries(prepared);
    const reread = async () => proposalOf(identity, "query", { ...args, settings: await this.#settings(sql, portal) });

    let completed = 0;
    const changesSession = CHANGES_SESSION.test(sql);
    const follow = ({ type, bytes }: Message): undefined => {
      if (type === BACKEND.commandComplete)
        this.#statements.follow(sql, completed++, new Fields(bytes).string().toString());
    };
    const changes = [...before, { ...request, hear: changesSession ? follow : undefined }];
    const step = { proposal: proposalOf(identity, "query", args), unreadable: doubt, reread };
    this.#copy.reset();
    if (!(await this.#submit(step, changes, statement))) return;

    this.#statementsRun++;
    const values = CHANGES_SETTINGS.test(sql) ? parameters.map(parameterText) : undefined;
    if (values) settings.addFrom(sql, values);
    // A pipeline hears of a new reading only at its end. One that the session once had, any rollback can bring back.
    const changesReading = this.#hadOtherReading || (values !== undefined && mayChangeReading(sql, values));
    if (this.#pipeline.begun && changesReading) this.#pipeline.changedReading = true;
    if (changesSession) await backend.catchUp();
  }

  /** For a statement that needs a person. No approval is asked for or spent on one that the server would not run. */
  async #settings(sql: string, portal: Portal | undefined): Promise<Json> {
    const { backend, settings } = this.#ports;
    await backend.catchUp();
    const aborted = backend.skipping || (backend.transaction === "E" && !this.#pipeline.executed);
    if (aborted && !backend.skipping && ENDS_TRANSACTION.test(sql)) return null;
    if (aborted) throw new CallFailure("transaction-aborted", "its transaction has failed, and must be rolled back");
    if (portal && portal.boundAfter !== this.#statementsRun) {
      throw new CallFailure("portal-stale", "other statements ran after it was bound, so it must be bound again");
    }
    return settings.read(backend, this.#pipeline.begun);
  }

  #takeHeld(): Held {
    const held = this.#held;
    this.#held = { changes: [] };
    return held;
  }

  /** Sends what is held although no Execute has come for it. Nothing runs, so it is only scanned. */
  async #release(): Promise<void> {
    if (this.#held.changes.length === 0) return;
    const { changes, parsed, bound } = this.#takeHeld();
    const statement = parsed?.statement ?? bound?.portal.statement;
    if (!statement) {
      // These only describe, and their columns are not those of the latest call.
      const hear = ({ type, bytes }: Message) => (type === BACKEND.error ? undefined : bytes);
      for (const change of changes) this.#send({ ...change, hear });
      return;
    }
    const args = { statement: statement.sql, parameters: bound?.portal.parameters ?? [] };
    const proposal = proposalOf(this.#ports.identity, "prepare", args);
    await this.#submit({ proposal, unreadable: statement.doubt }, changes, statement);
  }

  /** Resolves to whether the changes were sent. */
  async #submit(step: Omit<SessionStep, "send" | "refuse">, changes: Change[], described: Described): Promise<boolean> {
    const { backend, calls } = this.#ports;
    const last = changes.at(-1) as Change;
    const isWhole = typeOf(last) === FRONTEND.query || typeOf(last) === FRONTEND.functionCall;
    const { proposal, unreadable, reread } = step;
    let [sent, gated] = [false, false];
    if (backend.skipping) return false;
    await calls.submit({
      proposal,
      unreadable,
      reread:
        reread &&
        (() => {
          gated = true;
          return reread();
        }),
      send: (checks, answered) => {
        const answer = new Answer(checks, described);
        answer.approved = gated;
        for (const change of changes) this.#send(change, answer, change === last ? answered : undefined);
        if (isWhole) this.#endPipeline();
        sent = true;
      },
      refuse: (error) => {
        backend.fail(error);
        if (isWhole) this.#sync();
      },
    });
    return sent;
  }

  #send(change: Change, answer?: Answer, answered?: () => void): void {
    const undo = change.apply?.();
    this.#pipeline.begun ||= typeOf(change) === FRONTEND.bind || typeOf(change) === FRONTEND.execute;
    this.#pipeline.executed ||= typeOf(change) === FRONTEND.execute;
    const settled = (failed: boolean): void => {
      if (failed) undo?.();
      if (!answered) return;
      // After the agent has its answer.
      queueMicrotask(() => answer?.done(failed));
      answered();
    };
    this.#ports.backend.send({ bytes: change.bytes, hear: change.hear, answer, settled });
  }
}

const typeOf = ({ bytes }: Change): string => String.fromCharCode(bytes[0] as number);

function unknownStatement(name: string): Statement {
  const doubt = new UnknownStatement(`the prepared statement ${quoteName(name)} is not known`);
  return { sql: "", types: [], bytes: 0, doubt };
}
