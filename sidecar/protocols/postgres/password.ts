import { type IssuedCredential, placeholderOf } from "#core/contract/credential.ts";
import { matchesHost } from "#core/contract/match.ts";
import { CallFailure } from "../../pipeline/outcomes.ts";

/** A shorter password may well be a word or a number in the data, and masking that would give it away. */
const MIN_MASKED_BYTES = 12;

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

/** Overwrites the password wherever the server repeats it. */
export class PasswordMask {
  readonly #password?: Buffer;

  constructor(password = "") {
    if (Buffer.byteLength(password) >= MIN_MASKED_BYTES) this.#password = Buffer.from(password);
  }

  cover(bytes: Buffer): Buffer {
    const password = this.#password;
    if (!password) return bytes;
    for (let at = bytes.indexOf(password); at !== -1; at = bytes.indexOf(password, at + password.length)) {
      bytes.fill("*", at, at + password.length);
    }
    return bytes;
  }

  /** Holds back the end of each piece, where the password may begin. */
  async *coverPieces(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const piece of pieces) {
      const bytes = this.cover(Buffer.concat([held, piece]));
      const cut = Math.max(0, bytes.length - (this.#password?.length ?? 0));
      held = bytes.subarray(cut);
      yield bytes.subarray(0, cut);
    }
    yield held;
  }
}
