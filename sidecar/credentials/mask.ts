import type { CredentialValue, IssuedCredential } from "#core/contract/credential.ts";
import { matchesHost } from "#core/contract/match.ts";
import { recently, remembered } from "#core/contract/memo.ts";
import { type MaskPlace, starredPlaces } from "#core/detect/masks.ts";
import type { Span } from "#core/detect/span.ts";
import { type Form, formsOf, MIN_MASKED_BYTES } from "./forms.ts";

/** The text ended while it could still become the form. */
const UNFINISHED = -1;

/** Hears where masks were put, so that the agent does not write one back in place of the secret. */
export type MaskListener = (places: MaskPlace[]) => void;
const MAX_TOLD_SPANS = 100;

/** Writes asterisks over known secrets and their encodings. Lengths stay, so no framing around them breaks. */
export class SecretMask {
  /** The most bytes that one secret can take up. */
  readonly reach: number;
  readonly #forms: Form[];
  /** Finds where a form may begin, at the speed of the engine. */
  readonly #opening: RegExp;
  readonly #openingReach: number;

  constructor(secrets: string[]) {
    this.#forms = secrets.flatMap(formsOf);
    const openings = this.#forms.map((form) => form.slice(0, MIN_MASKED_BYTES));
    this.#opening = new RegExp(openings.map(toPattern).join("|") || "(?!)", "g");
    this.#openingReach = Math.max(0, ...openings.map(longest));
    this.reach = Math.max(0, ...this.#forms.map(longest));
  }

  /** For a whole message, row or frame. Gives the same buffer if it holds no secret, and never changes it. */
  bytes(bytes: Buffer): Buffer {
    return covered(bytes, this.#wholeIn(bytes.toString("latin1")).spans);
  }

  /** Node gives a header's value in `latin1`. */
  text(text: string, encoding: "utf8" | "latin1" = "utf8"): string {
    const bytes = Buffer.from(text, encoding);
    const masked = this.bytes(bytes);
    return masked === bytes ? text : masked.toString(encoding);
  }

  /** For bytes that come in pieces. */
  pieces(onMasked?: MaskListener): PieceMask {
    return new PieceMask(this, onMasked);
  }

  /** `text` has a character for each byte. From `openFrom` on, it may be the beginning of a secret. */
  find(text: string): { spans: Span[]; openFrom: number } {
    const { spans, openFrom } = this.#wholeIn(text);
    for (let at = Math.max(0, text.length - this.#openingReach); at < openFrom; at++) {
      if (this.#forms.some((form) => endOf(form, text, at) === UNFINISHED)) return { spans, openFrom: at };
    }
    return { spans, openFrom };
  }

  #wholeIn(text: string): { spans: Span[]; openFrom: number } {
    const spans: Span[] = [];
    let openFrom = text.length;
    this.#opening.lastIndex = 0;
    for (let found = this.#opening.exec(text); found; found = this.#opening.exec(text)) {
      const start = found.index;
      for (const form of this.#forms) {
        const end = endOf(form, text, start);
        if (end === UNFINISHED) openFrom = Math.min(openFrom, start);
        else if (end !== undefined) spans.push({ start, end });
      }
      this.#opening.lastIndex = start + 1;
    }
    return { spans, openFrom };
  }
}

/** Masks across the borders between pieces, by holding back an end that may be the beginning of a secret. */
export class PieceMask {
  readonly #mask: SecretMask;
  readonly #onMasked?: MaskListener;
  /** That end as it came, and what has not gone on of it. */
  #open = "";
  #held: Buffer = Buffer.alloc(0);

  constructor(mask: SecretMask, onMasked?: MaskListener) {
    this.#onMasked = onMasked;
    this.#mask = mask;
  }

  /** The length of the end that may begin a secret. */
  get openBytes(): number {
    return this.#open.length;
  }

  /** Gives the bytes that may go on. */
  push(piece: Buffer): Buffer {
    const gone = this.#open.length - this.#held.length;
    const text = this.#open + piece.toString("latin1");
    const { spans, openFrom } = this.#mask.find(text);
    const unsent = this.#held.length > 0 ? Buffer.concat([this.#held, piece]) : piece;
    const masked = covered(unsent, spans, gone);
    if (spans.length > 0) {
      this.#onMasked?.(starredPlaces(text.slice(0, gone) + masked.toString("latin1"), spans.slice(0, MAX_TOLD_SPANS)));
    }
    const free = Math.max(0, openFrom - gone);
    this.#open = text.slice(openFrom);
    this.#held = masked.subarray(free);
    return masked.subarray(0, free);
  }

  /** Gives what is held. If that does turn out to begin a secret, the rest of it is still masked. */
  release(): Buffer {
    const held = this.#held;
    this.#held = Buffer.alloc(0);
    return held;
  }
}

/** The mask for all that comes from a host, or nothing if no secret goes there. Pass the snapshot's own list. */
export const maskFor = (credentials: IssuedCredential[] | undefined, host: string): SecretMask | undefined =>
  credentials?.length ? masksByHost(credentials)(host) : undefined;

const masksByHost = remembered((credentials: IssuedCredential[]) => {
  // A wildcard covers any number of hosts, which then share one mask.
  const masks = new Map<string, SecretMask>();
  return recently((host) => {
    const its = credentials.filter(({ hosts }) => hosts.some((pattern) => matchesHost(pattern, host)));
    const secrets = its.flatMap(({ value }) => secretsOf(value));
    if (secrets.length === 0) return undefined;
    const names = its.map(({ name }) => name).join();
    if (!masks.has(names)) masks.set(names, new SecretMask(secrets));
    return masks.get(names);
  });
});

function secretsOf(value: CredentialValue): string[] {
  switch (value.kind) {
    case "token":
      return [value.token];
    case "aws":
      return [value.accessKeyId, value.secretAccessKey].concat(value.sessionToken ?? []);
    case "postgres":
      return [value.password];
    case "unavailable":
      return [];
  }
}

/** Where the form ends if it stands at `start`. One spelling can begin another, so several readings are followed. */
function endOf(form: Form, text: string, start: number): number | undefined {
  let places = [start];
  let unfinished = false;
  for (const spellings of form) {
    const next: number[] = [];
    for (const at of places) {
      for (const spelling of spellings) {
        const end = at + spelling.length;
        if (end > text.length) unfinished ||= spelling.startsWith(text.slice(at));
        else if (text.startsWith(spelling, at) && !next.includes(end)) next.push(end);
      }
    }
    if (next.length === 0) return unfinished ? UNFINISHED : undefined;
    places = next;
  }
  return Math.max(...places);
}

/** The spans count from `offset` bytes before the buffer. */
function covered(bytes: Buffer, spans: Span[], offset = 0): Buffer {
  if (spans.length === 0) return bytes;
  const copy = Buffer.from(bytes);
  for (const { start, end } of spans) copy.fill("*", Math.max(0, start - offset), Math.max(0, end - offset));
  return copy;
}

const longest = (form: Form): number =>
  form.reduce((sum, spellings) => sum + Math.max(...spellings.map(({ length }) => length)), 0);

const literal = (text: string): string => Buffer.from(text, "latin1").toString("hex").replace(/../g, "\\x$&");

const toPattern = (form: Form): string => form.map((spellings) => `(?:${spellings.map(literal).join("|")})`).join("");
