import { InvalidInput } from "#core/contract/errors.ts";

/** The formats of PostgreSQL's protocol, version 3. pg-protocol reads only a server's side, and loses the bytes. */

export const HEADER_BYTES = 5;

export interface Message {
  type: string;
  /** As it was sent. Of a message that is too large to hold, only the header. */
  bytes: Buffer;
  /** How much of it is still to be read. */
  unread: number;
}

export const FRONTEND = {
  bind: "B",
  close: "C",
  copyData: "d",
  copyDone: "c",
  copyFail: "f",
  describe: "D",
  execute: "E",
  flush: "H",
  functionCall: "F",
  parse: "P",
  password: "p",
  query: "Q",
  sync: "S",
  terminate: "X",
} as const;

export const BACKEND = {
  authentication: "R",
  bindComplete: "2",
  closeComplete: "3",
  commandComplete: "C",
  copyData: "d",
  copyIn: "G",
  dataRow: "D",
  emptyQuery: "I",
  error: "E",
  keyData: "K",
  noData: "n",
  notice: "N",
  notification: "A",
  parameterStatus: "S",
  parseComplete: "1",
  portalSuspended: "s",
  ready: "Z",
  rowDescription: "T",
} as const;

/** Reads a message's fields in order. Throws `InvalidInput` where they run past its end. */
export class Fields {
  readonly #bytes: Buffer;
  #at: number;

  constructor(bytes: Buffer, start = HEADER_BYTES) {
    this.#bytes = bytes;
    this.#at = start;
  }

  take(length: number): Buffer {
    return this.#bytes.subarray(this.#advance(length), this.#at);
  }

  int32(): number {
    return this.#bytes.readInt32BE(this.#advance(4));
  }

  uint16(): number {
    return this.#bytes.readUInt16BE(this.#advance(2));
  }

  /** A string, without the zero that ends it. */
  string(): Buffer {
    const string = this.take(this.#bytes.indexOf(0, this.#at) - this.#at);
    this.#at++;
    return string;
  }

  /** A parameter or a column, which may be NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.take(length);
  }

  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.uint16(); left > 0; left--) items.push(read());
    return items;
  }

  /** Strings up to an empty one. */
  strings(): Buffer[] {
    const strings: Buffer[] = [];
    for (let next = this.string(); next.length > 0; next = this.string()) strings.push(next);
    return strings;
  }

  rest(): Buffer {
    return this.take(this.#bytes.length - this.#at);
  }

  /** Whatever came after the last field would leave unjudged. */
  end(): void {
    if (this.#at !== this.#bytes.length) throw new InvalidInput("a message is malformed");
  }

  #advance(length: number): number {
    if (length < 0 || this.#at + length > this.#bytes.length) throw new InvalidInput("a message is malformed");
    this.#at += length;
    return this.#at - length;
  }
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function frame(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part));
  const length = body.reduce((sum, part) => sum + part.length, 4);
  return Buffer.concat([Buffer.from(type), int32(length), ...body]);
}

/** One field of an ErrorResponse, by its code: `M` is the message, and `V` the severity. */
export function errorField({ bytes }: Message, code: string): string | undefined {
  const fields = new Fields(bytes).strings();
  return fields.find((field) => field[0] === code.charCodeAt(0))?.toString("utf8", 1);
}

export function rowValues({ bytes }: Message): (Buffer | null)[] {
  const fields = new Fields(bytes);
  return fields.list(() => fields.value());
}

/** What follows a column's name: its table, number, type, size, modifier and format. */
const COLUMN_DETAIL_BYTES = 18;

export function columnNames({ bytes }: Message): string[] {
  const fields = new Fields(bytes);
  return fields.list(() => {
    const name = fields.string().toString();
    fields.take(COLUMN_DETAIL_BYTES);
    return name;
  });
}
