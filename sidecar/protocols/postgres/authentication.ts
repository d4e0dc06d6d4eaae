import sasl from "pg/lib/crypto/sasl.js";
import utils from "pg/lib/crypto/utils.js";
import { serialize } from "pg-protocol";
import { InvalidInput } from "#core/contract/errors.ts";
import { BACKEND, Fields, FRONTEND, frame, int32, type Message } from "./messages.ts";
import type { Peer } from "./peer.ts";

const METHOD = { ok: 0, cleartext: 3, md5: 5, sasl: 10, saslContinue: 11, saslFinal: 12 };
const CHANNEL_BINDING = "SCRAM-SHA-256-PLUS";

export const AUTHENTICATION_OK = frame(BACKEND.authentication, int32(METHOD.ok));

/** The server has turned the login down, in words that are the agent's to hear. */
export class LoginRejected extends Error {
  readonly response: Message;

  constructor(response: Message) {
    super("the server rejected the login");
    this.response = response;
  }
}

export interface Challenge {
  method: number;
  data: Buffer;
  bytes: Buffer;
}

export const isAccepted = ({ method }: Challenge): boolean => method === METHOD.ok;

const mechanisms = ({ method, data }: Challenge): string[] =>
  method === METHOD.sasl ? new Fields(data, 0).strings().map(String) : [];

export const offersChannelBinding = (challenge: Challenge): boolean => mechanisms(challenge).includes(CHANNEL_BINDING);

export const asksForPassword = (challenge: Challenge): boolean =>
  [METHOD.cleartext, METHOD.md5].includes(challenge.method) || mechanisms(challenge).includes("SCRAM-SHA-256");

/** Whatever comes before it, such as the versions that the server speaks, goes to the agent. */
export async function nextChallenge(server: Peer, agent: Peer): Promise<Challenge> {
  for (;;) {
    const message = await server.next();
    if (message.unread > 0) throw new Error("the server does not speak PostgreSQL's protocol");
    if (message.type === BACKEND.error) throw new LoginRejected(message);
    const fields = new Fields(message.bytes);
    if (message.type === BACKEND.authentication)
      return { method: fields.int32(), data: fields.rest(), bytes: message.bytes };
    agent.write(message.bytes);
  }
}

async function passwordMessage(agent: Peer): Promise<Message> {
  const message = await agent.next();
  if (message.type !== FRONTEND.password || message.unread > 0) throw new InvalidInput("a password was expected");
  return message;
}

/** It does not leave the pod in this form unless the server asks for it so. */
export async function askAgentForPassword(agent: Peer): Promise<string> {
  agent.write(frame(BACKEND.authentication, int32(METHOD.cleartext)));
  return new Fields((await passwordMessage(agent)).bytes).string().toString();
}

/** Lets the agent and the server prove themselves to each other. Resolves once the server has accepted. */
export async function relayChallenges(first: Challenge, server: Peer, agent: Peer): Promise<void> {
  for (let challenge = first; !isAccepted(challenge); challenge = await nextChallenge(server, agent)) {
    const offered = mechanisms(challenge).filter((name) => name !== CHANNEL_BINDING);
    const withoutBinding = frame(BACKEND.authentication, int32(METHOD.sasl), `${offered.join("\0")}\0\0`);
    agent.write(challenge.method === METHOD.sasl ? withoutBinding : challenge.bytes);
    if (challenge.method !== METHOD.saslFinal) server.write((await passwordMessage(agent)).bytes);
  }
}

/** Logs in for the agent. Resolves once the server has accepted. */
export async function answerChallenge(
  first: Challenge,
  { user, password }: { user: string; password: string },
  server: Peer,
  agent: Peer,
): Promise<void> {
  const expect = async (method: number): Promise<string> => {
    const challenge = await nextChallenge(server, agent);
    if (challenge.method !== method) throw new Error("the server left out a step of the login");
    return challenge.data.toString();
  };
  if (first.method === METHOD.sasl) {
    const scram = sasl.startSession(mechanisms(first));
    server.write(serialize.sendSASLInitialResponseMessage(scram.mechanism, scram.response));
    await sasl.continueSession(scram, password, await expect(METHOD.saslContinue));
    server.write(serialize.sendSCRAMClientFinalMessage(scram.response));
    sasl.finalizeSession(scram, await expect(METHOD.saslFinal));
  } else {
    const isHashed = first.method === METHOD.md5;
    const proof = isHashed ? await utils.postgresMd5PasswordHash(user, password, first.data) : password;
    // pg-protocol would leave a copy in the buffer that all its messages share.
    server.write(frame(FRONTEND.password, proof, "\0"));
  }
  await expect(METHOD.ok);
}
