import { type RawBuilder, sql } from "kysely";

/** PostgreSQL counts time from the year 2000. */
const EPOCH_MS = Date.UTC(2000, 0);
const BIGINT_OID = 20;

interface Values {
  /** Bytes are UTF-8. */
  text: string | Buffer;
  boolean: boolean;
  integer: number;
  timestamptz: Date;
  uuid: string;
}

interface Type<Value> {
  oid: number;
  /** The most bytes that it may take. */
  room(value: Value): number;
  /** Gives the place after it. */
  write(bytes: Buffer, at: number, value: Value): number;
}

function writeText(bytes: Buffer, at: number, value: string | Buffer): number {
  if (typeof value === "string") return at + bytes.write(value, at);
  bytes.set(value, at);
  return at + value.length;
}

function writeUuid(bytes: Buffer, at: number, value: string): number {
  if (bytes.write(value.replaceAll("-", ""), at, 16, "hex") !== 16) throw new TypeError(`${value} is not a UUID`);
  return at + 16;
}

const TYPES: { [Name in keyof Values]: Type<Values[Name]> } = {
  text: { oid: 25, room: (value) => (typeof value === "string" ? 3 : 1) * value.length, write: writeText },
  boolean: { oid: 16, room: () => 1, write: (bytes, at, value) => bytes.writeInt8(Number(value), at) },
  integer: { oid: 23, room: () => 4, write: (bytes, at, value) => bytes.writeInt32BE(value, at) },
  timestamptz: {
    oid: 1184,
    room: () => 8,
    write: (bytes, at, value) => bytes.writeBigInt64BE(BigInt(value.getTime() - EPOCH_MS) * 1000n, at),
  },
  uuid: { oid: 2950, room: () => 16, write: writeUuid },
};

/** An array's header, and room for its values with the size of each. */
function startArray(oid: number, length: number, hasNulls: boolean, room: number): [bytes: Buffer, at: number] {
  // One dimension, whose first index is 1.
  const header = [1, Number(hasNulls), oid, length, 1];
  const bytes = Buffer.allocUnsafe(4 * (header.length + length) + room);
  return [bytes, header.reduce((at, word) => bytes.writeInt32BE(word, at), 0)];
}

/** An array as one parameter, in PostgreSQL's binary form. That spares one side printing it and the other parsing it. */
export function binaryArray<Name extends keyof Values>(
  name: Name,
  values: (Values[Name] | undefined)[],
): RawBuilder<unknown> {
  const { oid, room, write } = TYPES[name];
  const total = values.reduce((sum, value) => (value === undefined ? sum : sum + room(value)), 0);
  let [bytes, at] = startArray(oid, values.length, values.includes(undefined), total);
  for (const value of values) {
    const end = value === undefined ? at + 4 : write(bytes, at + 4, value);
    bytes.writeInt32BE(value === undefined ? -1 : end - at - 4, at);
    at = end;
  }
  return sql`${bytes.subarray(0, at)}::${sql.raw(name)}[]`;
}

/** The lists, end to end, as one array of `bigint`. */
export function joinedBigints(lists: number[][]): RawBuilder<unknown> {
  const length = lists.reduce((sum, list) => sum + list.length, 0);
  let [bytes, at] = startArray(BIGINT_OID, length, false, 8 * length);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  for (const list of lists) {
    for (let index = 0; index < list.length; index++, at += 12) {
      const value = list[index] as number;
      view.setInt32(at, 8);
      view.setInt32(at + 4, Math.floor(value / 2 ** 32));
      view.setInt32(at + 8, value | 0);
    }
  }
  return sql`${bytes}::bigint[]`;
}

/** For each column's name, its type and how a row gives its value. */
export type Columns<Row> = Record<
  string,
  { [Name in keyof Values]: [type: Name, read: (row: Row) => Values[Name] | undefined] }[keyof Values]
>;

/** Any number of rows, with one parameter for each column. It stands where a subquery may. */
export function binaryRows<Row>(columns: Columns<Row>, rows: Row[]): RawBuilder<unknown> {
  const unnested = Object.entries(columns).map(
    ([name, [type, read]]) =>
      sql`unnest(${binaryArray<keyof Values>(
        type,
        rows.map((row) => read(row)),
      )}) as ${sql.id(name)}`,
  );
  // In the list of a `select`, the arrays are read in step. In its `from`, each would first be copied.
  return sql`(select ${sql.join(unnested)})`;
}
