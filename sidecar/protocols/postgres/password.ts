import { type IssuedCredential, placeholderOf } from "#core/contract/credential.ts";
import { matchesHost } from "#core/contract/match.ts";
import { SecretMask } from "../../credentials/mask.ts";
import { CallFailure } from "../../pipeline/outcomes.ts";

/** A shorter password may well be a word or a number in the data, and masking that would give it away. */
const MIN_MASKED_BYTES = 12;
const MAX_EARLIER_PASSWORDS = 16;

/** The entries that may be a password for this host. One whose Secret cannot be read does not say what it is. */
export const passwordsFor = (credentials: IssuedCredential[], host: string): IssuedCredential[] =>
  credentials.filter(
    ({ hosts, value }) =>
      (value.kind === "postgres" || value.kind === "unavailable") && hosts.some((one) => matchesHost(one, host)),
  );

/** The password behind a placeholder. Throws `CallFailure` where this server may not have it. */
export function realPassword(credentials: IssuedCredential[], given: string, host: string, secure: boolean): string {
  const entry = passwordsFor(credentials, host).find((one) => placeholderOf(one) === given);
  if (entry?.value.kind === "unavailable") throw new CallFailure("credential-unavailable", entry.value.problem);
  if (entry?.value.kind !== "postgres") {
    throw new CallFailure("credential-unusable", `no postgres credential of that name lists the host ${host}`);
  }
  if (!secure && !entry.plaintext) {
    throw new CallFailure("credential-unusable", `${host} has no TLS, and ${entry.name} does not allow plaintext`);
  }
  return entry.value.password;
}

export const issuedPasswords = (credentials: IssuedCredential[], host: string): string[] =>
  passwordsFor(credentials, host).flatMap(({ value }) => (value.kind === "postgres" ? value.password : []));

/** Whether a session that logged in with this credential may go on. A new password is no reason to end it. */
export const isStillIssued = (credentials: IssuedCredential[], name: string, host: string, secure: boolean): boolean =>
  passwordsFor(credentials, host).some(
    ({ name: its, value, plaintext }) =>
      its === name && (secure || plaintext) && (value.kind !== "unavailable" || value.fetching),
  );

/** Overwrites the host's passwords wherever the server repeats them. */
export class PasswordMask {
  /** The longest first, since one may hold another. */
  #passwords: Buffer[] = [];
  #known: string[] = [];

  constructor(passwords: string[]) {
    this.follow(passwords);
  }

  /** Takes the passwords that are issued now. Earlier ones may still be valid, so they stay masked. */
  follow(issued: string[]): void {
    const current = issued.filter((password) => Buffer.byteLength(password) >= MIN_MASKED_BYTES);
    const earlier = this.#known.filter((password) => !current.includes(password));
    this.#known = [...current, ...earlier.slice(0, MAX_EARLIER_PASSWORDS)];
    this.#passwords = this.#known.map((password) => Buffer.from(password)).sort((a, b) => b.length - a.length);
  }

  cover(bytes: Buffer): Buffer {
    for (const password of this.#passwords) {
      for (let at = bytes.indexOf(password); at !== -1; at = bytes.indexOf(password, at + password.length)) {
        bytes.fill("*", at, at + password.length);
      }
    }
    return bytes;
  }

  /** Holds back the end of a piece, where a password may begin. */
  async *coverPieces(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const mask = new SecretMask(this.#known).pieces();
    for await (const piece of pieces) yield mask.push(piece);
    yield mask.release();
  }
}
