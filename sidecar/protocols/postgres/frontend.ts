import { hash } from "node:crypto";
import { serialize } from "pg-protocol";
import { InvalidInput } from "#core/contract/errors.ts";
import { proposalOf } from "./codec.ts";
import { CopyIn } from "./copy-in.ts";
import { UnknownStatement } from "./errors.ts";
import { BACKEND, Fields, FRONTEND, type Message } from "./messages.ts";
import { MAX_MESSAGE_BYTES } from "./peer.ts";
import type { Portal, Statement } from "./prepared.ts";
import { type Change, fetchFrom, Runner, type SessionParts } from "./runner.ts";
import { quoteName } from "./startup.ts";
import { readName, readParameters, readSql } from "./text.ts";

/** How many requests of a pipeline may be unanswered, and how many may be held back. */
const MAX_UNANSWERED = 1024;
const MAX_HELD = 8;
const COPY_MESSAGES: string[] = [FRONTEND.copyData, FRONTEND.copyDone, FRONTEND.copyFail];

/** A Parse and a Bind carry the agent's data, so they wait to be judged with the Execute that follows them. */
interface Held {
  changes: Change[];
  parsed?: { name: string; statement: Statement };
  bound?: Portal;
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
  readonly #ports: SessionParts;
  readonly #runner: Runner;
  readonly #copy: CopyIn;
  #held: Held = { changes: [] };

  constructor(ports: SessionParts) {
    this.#ports = ports;
    this.#copy = new CopyIn(ports);
    this.#runner = new Runner(ports, this.#copy);
  }

  /** Resolves when the agent says goodbye. */
  async run(): Promise<void> {
    const { agent, server, backend, budgets } = this.#ports;
    for (;;) {
      const isAhead = backend.unanswered > MAX_UNANSWERED || !budgets.unanswered.hasRoom();
      if (!backend.copying && (backend.busy || isAhead)) await backend.catchUp();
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

  async #receive(message: Message): Promise<void> {
    const { backend } = this.#ports;
    const { type, bytes, unread } = message;
    if (unread > 0 && type !== FRONTEND.copyData) {
      throw new InvalidInput(`a message is over ${MAX_MESSAGE_BYTES / 2 ** 20} MiB: send large data with COPY`);
    }
    if (backend.copying || COPY_MESSAGES.includes(type)) return this.#copy.receive(message);
    if (backend.skipping && type !== FRONTEND.sync) return;
    this.#runner.refresh();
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
        return this.#runner.sync();
      default:
        throw new InvalidInput("a message is of no known type");
    }
  }

  async #parse(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const name = readName(fields, this.#runner.reading);
    const text = readSql(fields.string(), this.#runner.reading);
    const statement = { ...text, types: fields.list(() => fields.int32()), bytes: bytes.length };
    fields.end();
    this.#runner.statements.checkRoom(name, statement);
    await this.#release();
    this.#held.parsed = { name, statement };
    this.#held.changes.push({ bytes, apply: () => this.#runner.statements.set(name, statement) });
  }

  async #bind(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const [name, source] = [readName(fields, this.#runner.reading), readName(fields, this.#runner.reading)];
    if (this.#held.bound || this.#held.parsed?.name !== source) await this.#release();
    const statement = this.#held.parsed?.statement ?? this.#runner.statements.get(source) ?? unknownStatement(source);
    const parameters = readParameters(fields, statement.types, this.#runner.reading);
    // The formats in which it wants the columns.
    fields.list(() => fields.uint16());
    fields.end();
    const portal = {
      name,
      statement,
      parameters,
      bytes: bytes.length + statement.bytes,
      boundAfter: this.#runner.statementsRun,
    };
    this.#runner.portals.checkRoom(name, portal);
    this.#held.bound = portal;
    this.#held.changes.push({ bytes, apply: () => this.#runner.portals.set(name, portal) });
  }

  /** The statement or portal that a Describe or a Close is about. */
  #subject(bytes: Buffer) {
    const fields = new Fields(bytes);
    const table = fields.take(1).toString() === "S" ? this.#runner.statements : this.#runner.portals;
    const name = readName(fields, this.#runner.reading);
    fields.end();
    return { table, name };
  }

  async #describe(bytes: Buffer): Promise<void> {
    const { table, name } = this.#subject(bytes);
    const { parsed, bound, changes } = this.#held;
    const isAboutHeld = (table === this.#runner.statements ? parsed : bound)?.name === name;
    if (!isAboutHeld || changes.length >= MAX_HELD) await this.#release();
    this.#held.changes.push({ bytes });
    if (!isAboutHeld) await this.#release();
  }

  async #close(bytes: Buffer): Promise<void> {
    const { table, name } = this.#subject(bytes);
    await this.#release();
    this.#runner.send({ bytes, apply: () => table.set(name, undefined) });
  }

  async #execute(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const name = readName(fields, this.#runner.reading);
    // The most rows that it wants.
    fields.int32();
    fields.end();
    if (this.#held.bound?.name !== name) await this.#release();
    const { changes, bound } = this.#takeHeld();
    const portal = bound ?? this.#runner.claim(name);
    if (!portal || portal.started) {
      // A portal that no Bind made is a cursor, which was judged when it was declared.
      const fetch = { sql: fetchFrom(name), types: [], bytes: 0 };
      return this.#runner.run({ ...fetch, columns: portal?.statement.columns }, undefined, changes, { bytes });
    }
    const started = { ...portal, parameters: [], bytes: portal.statement.bytes, started: true };
    const apply = () => this.#runner.portals.set(name, started);
    await this.#runner.run(portal.statement, portal, changes, { bytes, apply });
  }

  async #query(bytes: Buffer): Promise<void> {
    const fields = new Fields(bytes);
    const statement = { ...readSql(fields.string(), this.#runner.reading), types: [], bytes: bytes.length };
    fields.end();
    if (await this.#leavePipeline()) await this.#runner.run(statement, undefined, [], { bytes });
  }

  async #functionCall(bytes: Buffer): Promise<void> {
    if (!(await this.#leavePipeline())) return;
    const proposal = proposalOf(this.#ports.identity, "function", { sha256: hash("sha256", bytes) });
    const unreadable = new InvalidInput("a FunctionCall names its function by number: call it in SQL");
    await this.#runner.submit({ proposal, unreadable }, [{ bytes }], {});
  }

  /** False where the server would pass over a request that ends a pipeline without a Sync. */
  async #leavePipeline(): Promise<boolean> {
    const { backend } = this.#ports;
    await this.#release();
    await backend.settle();
    return !backend.skipping;
  }

  #takeHeld(): Held {
    const held = this.#held;
    this.#held = { changes: [] };
    return held;
  }

  /** Sends what is held although no Execute has come for it. A Parse runs nothing, so it is only scanned. */
  async #release(): Promise<void> {
    if (this.#held.changes.length === 0) return;
    const { changes, parsed, bound } = this.#takeHeld();
    if (bound) return this.#runner.bind(bound, changes);
    if (!parsed) {
      // These only describe, and their columns are not those of the latest call.
      const hear = ({ type, bytes }: Message) => (type === BACKEND.error ? undefined : bytes);
      for (const change of changes) this.#runner.send({ ...change, hear });
      return;
    }
    const { statement } = parsed;
    const proposal = proposalOf(this.#ports.identity, "prepare", { statement: statement.sql });
    await this.#runner.submit({ proposal, unreadable: statement.doubt }, changes, statement);
  }
}

function unknownStatement(name: string): Statement {
  const doubt = new UnknownStatement(`the prepared statement ${quoteName(name)} is not known`);
  return { sql: "", types: [], bytes: 0, doubt };
}
