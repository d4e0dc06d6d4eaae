import { type RawBuilder, sql } from "kysely";

/** PostgreSQL counts time from the year 2000. */
const EPOCH_MS = Date.UTC(2000, 0);

interface Values {
  text: string;
  boolean: boolean;
  integer: number;
  bigint: number;
  timestamptz: Date;
  uuid: string;
}

interface Type<Value> {
  oid: number;
  size(value: Value): number;
  write(bytes: Buffer, at: number, value: Value): void;
}

function writeBigint(bytes: Buffer, at: number, value: number): void {
  bytes.writeInt32BE(Math.floor(value / 2 ** 32), at);
  bytes.writeInt32BE(value | 0, at + 4);
}

function writeUuid(bytes: Buffer, at: number, value: string): void {
  if (bytes.write(value.replaceAll("-", ""), at, 16, "hex") !== 16) throw new TypeError(`${value} is not a UUID`);
}

const TYPES: { [Name in keyof Values]: Type<Values[Name]> } = {
  text: { oid: 25, size: (value) => Buffer.byteLength(value), write: (bytes, at, value) => bytes.write(value, at) },
  boolean: { oid: 16, size: () => 1, write: (bytes, at, value) => bytes.writeInt8(Number(value), at) },
  integer: { oid: 23, size: () => 4, write: (bytes, at, value) => bytes.writeInt32BE(value, at) },
  bigint: { oid: 20, size: () => 8, write: writeBigint },
  timestamptz: {
    oid: 1184,
    size: () => 8,
    write: (bytes, at, value) => bytes.writeBigInt64BE(BigInt(value.getTime() - EPOCH_MS) * 1000n, at),
  },
  uuid: { oid: 2950, size: () => 16, write: writeUuid },
};

/** An array as one parameter, in PostgreSQL's binary form. That spares one side printing it and the other parsing it. */
export function binaryArray<Name extends keyof Values>(
  name: Name,
  values: (Values[Name] | undefined)[],
): RawBuilder<unknown> {
  const { oid, size, write } = TYPES[name];
  // Dimensions, whether there are nulls, the type, the length and the first index.
  const header = [1, Number(values.includes(undefined)), oid, values.length, 1];
  const sizes = values.map((value) => (value === undefined ? -1 : size(value)));
  const bytes = Buffer.allocUnsafe(sizes.reduce((sum, one) => sum + 4 + Math.max(0, one), 4 * header.length));
  let at = header.reduce((offset, word) => bytes.writeInt32BE(word, offset), 0);
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    at = bytes.writeInt32BE(sizes[index] as number, at);
    if (value === undefined) continue;
    write(bytes, at, value);
    at += sizes[index] as number;
  }
  return sql`${bytes}::${sql.raw(name)}[]`;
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
