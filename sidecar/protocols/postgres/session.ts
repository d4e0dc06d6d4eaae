import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { type IssuedCredential, PLACEHOLDER_PREFIX } from "#core/contract/credential.ts";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Target } from "../../capture/target.ts";
import type { ReplyChecks, Submit } from "../../pipeline/codec.ts";
import { agentGone, CallFailure } from "../../pipeline/outcomes.ts";
import { Answer } from "./answer.ts";
import * as authentication from "./authentication.ts";
import { Backend } from "./backend.ts";
import { type Budgets, budgetsOf, SESSION_LIMITS } from "./budget.ts";
import { SessionCalls } from "./calls.ts";
import { type Identity, identify, proposalOf, type Step, StepCodec } from "./codec.ts";
import { errorResponse, outcomeError, SQLSTATE } from "./errors.ts";
import { Frontend, Unfollowable } from "./frontend.ts";
import { isStillIssued, issuedPasswords, PasswordMask, passwordsFor, realPassword } from "./password.ts";
import { ConnectionClosed, Peer } from "./peer.ts";
import { BoundSettings } from "./settings.ts";
import { asStatements, type Packet, parseStartup, type Startup } from "./startup.ts";

const PLACEHOLDER = new RegExp(`^${PLACEHOLDER_PREFIX}[a-z0-9-]{1,63}$`);

export interface SessionPorts {
  submit: Submit;
  credentials(): IssuedCredential[];
  enforcing(): boolean;
  /** The pod's. */
  budgets: Budgets;
  /** Throws `DialFailure`. */
  dial(): Promise<Socket>;
}

/**
 * One connection, from its startup packet on. That packet is a call which stays open for as long as the session does,
 * so the pipeline can end a session as it ends any call.
 */
export class Session {
  /** Whether it has gone on unread, as it may only while no policy enforces. */
  #unread = false;
  readonly #ports: SessionPorts;
  readonly #agent: Peer;
  readonly #packet: Packet;
  readonly #startup: Startup;
  readonly #identity: Identity;
  readonly #calls: SessionCalls;
  readonly #budgets: Budgets;
  readonly #mask: PasswordMask;
  readonly #open = new AbortController();
  #server?: Peer;
  #backend?: Backend;

  constructor(agent: Peer, packet: Packet, target: Target, ports: SessionPorts) {
    this.#ports = ports;
    this.#agent = agent;
    this.#packet = packet;
    this.#budgets = budgetsOf(SESSION_LIMITS, ports.budgets);
    this.#mask = new PasswordMask(issuedPasswords(ports.credentials(), target.host));
    this.#startup = parseStartup(packet);
    this.#identity = identify(target, this.#startup.database, this.#startup.user);
    this.#calls = new SessionCalls(ports.submit, this.#identity, (lastWords) => this.end(lastWords));
  }

  get secure(): boolean {
    return this.#server?.socket instanceof TLSSocket;
  }

  hasCancelKey(key: Buffer): boolean {
    return this.#backend?.cancelKey?.equals(key) ?? false;
  }

  cancelHeldCall(): void {
    this.#calls.cancel();
  }

  /** A session outlives neither its credential, nor the audit under which it went unread. */
  policyChanged(): void {
    const issued = this.#ports.credentials();
    const { target, credentials: [name] = [] } = this.#identity;
    this.#mask.follow(issuedPasswords(issued, target.host));
    if (this.#unread && this.#ports.enforcing()) this.end();
    else if (name !== undefined && !isStillIssued(issued, name, target.host, this.secure)) {
      const cause = new ConnectionClosed(`the credential ${name} was withdrawn`);
      this.#breakOff(cause, SQLSTATE.adminShutdown, `The session was ended: ${cause.message}.`);
    }
  }

  /** Resolves when the session is over. */
  async run(): Promise<void> {
    const leave = (): void => this.end(undefined, agentGone());
    this.#agent.socket.once("end", leave).once("close", leave);
    const sql = asStatements(this.#startup);
    await this.#submit({
      proposal: proposalOf(this.#identity, "connect", sql ? { sql } : {}),
      unreadable: this.#startup.unreadable,
      send: (checks) => this.#connect(checks),
      // A statement that is under way has more to tell than its session, so it goes first.
      refuse: (outcome) => void setImmediate(() => this.end(this.#farewell(outcome))),
    });
    setImmediate(() => this.end());
  }

  end(lastWords?: Buffer, cause: unknown = new ConnectionClosed("the session was ended")): void {
    if (this.#open.signal.aborted) return;
    this.#open.abort();
    this.#calls.end(cause);
    this.#agent.close(this.#backend?.saidGoodbye || this.#unread ? undefined : lastWords);
    this.#server?.close();
    this.#budgets.held.close();
    this.#budgets.unanswered.close();
  }

  #submit(step: Step): Promise<void> {
    return this.#ports.submit(new StepCodec(step, this.#identity, this.#open.signal));
  }

  #farewell(outcome: Outcome): Buffer {
    if (!this.#backend) return outcomeError("FATAL", outcome);
    return errorResponse("FATAL", SQLSTATE.adminShutdown, `The session was ended (${outcome.reason}).`);
  }

  async #connect(checks: ReplyChecks): Promise<void> {
    const server = new Peer(await this.#ports.dial());
    this.#server = server;
    if (this.#open.signal.aborted) return server.close();
    server.write(this.#packet.bytes);
    try {
      const challenge = await authentication.nextChallenge(server, this.#agent);
      if (!authentication.isAccepted(challenge) && !authentication.asksForPassword(challenge)) {
        if (checks.enforced) throw new InvalidInput("the server asks for a login that is not by password");
        this.#agent.write(challenge.bytes);
        return await this.#relayUnread(server, [], checks);
      }
      await this.#logIn(challenge, server);
    } catch (error) {
      checks.done({ said: "failed" });
      return this.end(this.#loginFailure(error));
    }
    this.#agent.write(authentication.AUTHENTICATION_OK);
    await this.#relay(server, this.#startup, checks);
  }

  /**
   * SCRAM never shows the password, so to see a placeholder the sidecar must ask for it. It must also where both sides
   * have TLS: a client that is offered no channel binding says so, and a server that offered it then refuses.
   */
  async #logIn(challenge: authentication.Challenge, server: Peer): Promise<void> {
    const { target, user } = this.#identity;
    const agent = this.#agent;
    const mayBePlaceholder = passwordsFor(this.#ports.credentials(), target.host).length > 0;
    const wouldBind = agent.socket instanceof TLSSocket && authentication.offersChannelBinding(challenge);
    if (authentication.isAccepted(challenge) || !(mayBePlaceholder || wouldBind)) {
      return authentication.relayChallenges(challenge, server, agent);
    }
    const given = await authentication.askAgentForPassword(agent);
    const answer = (password: string) => authentication.answerChallenge(challenge, { user, password }, server, agent);
    return PLACEHOLDER.test(given) ? this.#logInWithCredential(given, answer) : answer(given);
  }

  /** A call of its own, so that the password goes only with a permit, and the trace shows its use. */
  #logInWithCredential(placeholder: string, answer: (password: string) => Promise<void>): Promise<void> {
    this.#identity.credentials = [placeholder.slice(PLACEHOLDER_PREFIX.length)];
    return new Promise((resolve, reject) => {
      const send = async (checks: ReplyChecks): Promise<void> => {
        try {
          const password = realPassword(
            this.#ports.credentials(),
            placeholder,
            this.#identity.target.host,
            this.secure,
          );
          await answer(password);
          resolve();
        } catch (error) {
          checks.done({ said: "failed", text: errorMessage(error) });
          if (error instanceof CallFailure) checks.note(`no password was sent: ${error.message}`);
          reject(error);
        }
      };
      const refuse = (outcome: Outcome): void => {
        this.end(outcomeError("FATAL", outcome));
        reject(new ConnectionClosed("the login was refused"));
      };
      void this.#submit({ proposal: proposalOf(this.#identity, "login"), send, refuse });
    });
  }

  #loginFailure(error: unknown): Buffer {
    if (error instanceof authentication.LoginRejected) return this.#mask.cover(error.response.bytes);
    return this.#mask.cover(
      errorResponse("FATAL", SQLSTATE.invalidAuthorization, `The login failed: ${errorMessage(error)}.`),
    );
  }

  async #relay(server: Peer, startup: Startup, checks: ReplyChecks): Promise<void> {
    const [agent, calls, identity] = [this.#agent, this.#calls, this.#identity];
    const settings = new BoundSettings();
    for (const [name] of startup.settings) settings.add(name);
    const backend = new Backend(server, agent, this.#mask, new Answer(checks));
    this.#backend = backend;
    const answers = backend.run().catch((cause) => this.#serverGone(cause));
    try {
      if (startup.unreadable) throw startup.unreadable;
      await new Frontend({ agent, server, backend, calls, identity, settings, budgets: this.#budgets }).run();
    } catch (error) {
      if (error instanceof InvalidInput) await this.#cannotFollow(error, server, checks);
      else if (!(error instanceof ConnectionClosed)) throw error;
    }
    this.end(undefined, agentGone());
    await answers;
    // This counts only if the server never became ready.
    checks.done({ said: "failed" });
  }

  #serverGone(cause: unknown): void {
    const message = `The connection to the server was lost (${errorMessage(cause)}).`;
    this.#breakOff(cause, SQLSTATE.connectionFailure, message);
  }

  /** Calls that are under way tell the agent first, each as the pipeline words it. */
  #breakOff(cause: unknown, code: string, message: string): void {
    this.#calls.end(cause);
    setImmediate(() => this.end(errorResponse("FATAL", code, message)));
  }

  async #cannotFollow(error: InvalidInput, server: Peer, checks: ReplyChecks): Promise<void> {
    await this.#backend?.catchUp();
    if (this.#ports.enforcing()) {
      checks.note(`the session was ended: ${error.message}`);
      return this.end(errorResponse("FATAL", SQLSTATE.protocolViolation, `The session is ended: ${error.message}.`));
    }
    checks.note(`the rest of the session went unread: ${error.message}`);
    await this.#relayUnread(server, error instanceof Unfollowable ? error.unsent : [], checks);
  }

  /** Once it has begun, the backend goes on passing the server's messages, and masking the password in them. */
  async #relayUnread(server: Peer, unsent: Buffer[], checks: ReplyChecks): Promise<void> {
    this.#unread = true;
    checks.done({ uninspected: "the whole session" });
    for (const bytes of unsent) server.write(bytes);
    this.#agent.release().pipe(server.socket);
    if (!this.#backend) server.release().pipe(this.#agent.socket);
    if (!server.socket.destroyed) await new Promise((resolve) => server.socket.once("close", resolve));
  }
}
