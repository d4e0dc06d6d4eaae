import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { KeyPair } from "#runtime/certificates.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { startsTls } from "../../capture/client-hello.ts";
import type { Target } from "../../capture/target.ts";
import { DialFailure } from "../../transport/dial.ts";
import { type Budgets, budgetsOf, POD_LIMITS } from "./budget.ts";
import { errorResponse, SQLSTATE } from "./errors.ts";
import { passwordsFor } from "./password.ts";
import { ConnectionClosed, Peer } from "./peer.ts";
import { Session, type SessionPorts } from "./session.ts";
import { type Packet, readPacket } from "./startup.ts";
import { AgentTls, dialServer } from "./tls.ts";

/** The server's own default for authentication_timeout. */
const GREETING_MS = 60_000;
const MAX_SESSIONS = 1000;
const [YES, NO] = [Buffer.from("S"), Buffer.from("N")];

export interface PostgresPorts extends Omit<SessionPorts, "dial" | "budgets"> {
  authority: KeyPair;
  outbound: Outbound;
}

/** A connection up to its first packet that is not about encryption. */
interface Greeting {
  agent: Peer;
  /** Set where the agent's question about TLS had to be put to the server. */
  server?: Socket | DialFailure;
}

/** Takes the connections to endpoints that policy declares as PostgreSQL. */
export class PostgresProtocol {
  readonly #ports: PostgresPorts;
  readonly #tls: AgentTls;
  readonly #budgets: Budgets;
  readonly #sessions = new Map<Session, Target>();

  constructor(ports: PostgresPorts, limits = POD_LIMITS) {
    this.#budgets = budgetsOf(limits);
    this.#ports = ports;
    this.#tls = new AgentTls(ports.authority);
  }

  /**
   * `dialled` is the host as the agent knows it. Resolves to a reason where the connection cannot be read and nothing
   * enforces: the socket is then as it came, to be passed through.
   */
  async accept(socket: Socket, target: Target, dialled: string): Promise<string | undefined> {
    const greeting: Greeting = { agent: new Peer(socket) };
    const timer = setTimeout(() => socket.destroy(), GREETING_MS);
    try {
      const packet = await this.#greet(greeting, target, dialled).finally(() => clearTimeout(timer));
      if (packet.kind === "cancel") await this.#cancel(packet, greeting, target);
      else await this.#serve(packet, greeting, target);
    } catch (error) {
      const isUnread = error instanceof InvalidInput || error instanceof DialFailure;
      if (isUnread && !this.#ports.enforcing() && greeting.agent.socket === socket) {
        greeting.agent.release();
        return errorMessage(error);
      }
      if (isUnread) greeting.agent.close(errorResponse("FATAL", SQLSTATE.protocolViolation, errorMessage(error)));
      if (!(error instanceof ConnectionClosed)) throw error;
      socket.destroy();
    } finally {
      if (!(greeting.server instanceof DialFailure)) greeting.server?.destroySoon();
    }
  }

  policyChanged(): void {
    for (const session of this.#sessions.keys()) session.policyChanged();
  }

  /** The agent is offered TLS if the server has it, so that its `sslmode` means what it would without the sidecar. */
  async #greet(greeting: Greeting, target: Target, dialled: string): Promise<Packet> {
    const askServer = async (taken?: Buffer): Promise<boolean> => {
      greeting.server = await dialServer(this.#ports.outbound, target, true).catch((error: DialFailure) => error);
      if (!(greeting.server instanceof DialFailure)) return greeting.server instanceof TLSSocket;
      // The failure is told inside TLS, where clients show it. An audit lets the agent try for itself.
      if (this.#ports.enforcing()) return true;
      if (taken) greeting.agent.putBack(taken);
      throw greeting.server;
    };
    const secure = async (): Promise<void> => {
      greeting.agent = new Peer(await this.#tls.accept(greeting.agent.release(), dialled));
    };

    if (startsTls(await greeting.agent.peek(1))) {
      if (!(await askServer())) throw new InvalidInput(`${target.host} has no TLS`);
      await secure();
    }
    for (;;) {
      const packet = await readPacket(greeting.agent);
      if (packet.kind === "startup" || packet.kind === "cancel") return packet;
      const agreed = packet.kind === "tls" && !greeting.server && (await askServer(packet.bytes));
      greeting.agent.socket.write(agreed ? YES : NO);
      await (agreed ? secure() : greeting.agent.drained());
    }
  }

  async #serve(packet: Packet, greeting: Greeting, target: Target): Promise<void> {
    if (this.#sessions.size >= MAX_SESSIONS) {
      greeting.agent.putBack(packet.bytes);
      throw new InvalidInput(`the pod has ${MAX_SESSIONS} sessions open`);
    }
    const { outbound, credentials } = this.#ports;
    const dial = async (): Promise<Socket> => {
      if (greeting.server instanceof DialFailure) throw greeting.server;
      // A password needs TLS to the server, whatever the agent uses inside its pod.
      const wantsTls = passwordsFor(credentials(), target.host).some(({ plaintext }) => !plaintext);
      return (
        greeting.server ??
        dialServer(outbound, target, wantsTls).catch((error) =>
          wantsTls && !this.#ports.enforcing() ? dialServer(outbound, target, false) : Promise.reject(error),
        )
      );
    };
    const session = new Session(greeting.agent, packet, target, { ...this.#ports, dial, budgets: this.#budgets });
    this.#sessions.set(session, target);
    await session.run().finally(() => this.#sessions.delete(session));
  }

  /** Under enforcement, only the pod's own sessions can be canceled. A client takes the closing as the answer. */
  async #cancel({ bytes }: Packet, greeting: Greeting, target: Target): Promise<void> {
    const isMeant = ([session, { host, port }]: [Session, Target]): boolean =>
      host === target.host && port === target.port && session.hasCancelKey(bytes.subarray(8));
    const [session] = [...this.#sessions].find(isMeant) ?? [];
    session?.cancelHeldCall();
    if (session || !this.#ports.enforcing()) {
      greeting.server ??= await dialServer(this.#ports.outbound, target, session?.secure ?? false);
      if (greeting.server instanceof DialFailure) throw greeting.server;
      const server = greeting.server.setTimeout(GREETING_MS, () => server.destroy()).resume();
      await new Promise((resolve) => server.once("close", resolve).write(bytes));
    }
    greeting.agent.close();
  }
}
