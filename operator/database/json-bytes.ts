const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const USUAL_BYTES = 64 * 1024;
const FEW_KEYS = 32;

/** A key, and the stretch of bytes that it takes with its value. */
interface Member {
  key: string;
  from: number;
  to: number;
}

const usual = Buffer.allocUnsafeSlow(USUAL_BYTES);
let bytes = usual;
let end = 0;
/** The members of each object that was written, inner objects first. */
let objects: Member[][] = [];

/**
 * What `JSON.stringify` and `canonicalJson` give for plain data, in UTF-8. A record is stored as the one and hashed as the
 * other. They differ only in the order of members, so the second is made by moving the bytes of the first.
 */
export function jsonBytes(value: object): { plain: Buffer; canonical: Buffer } {
  [end, objects] = [0, []];
  putValue(value);
  const plain = copyOut();
  roomFor(end);
  for (const members of objects) putInOrder(members);
  const canonical = copyOut();
  bytes = usual;
  return { plain, canonical };
}

function copyOut(): Buffer {
  const copy = Buffer.allocUnsafe(end);
  copy.set(new Uint8Array(bytes.buffer, bytes.byteOffset, end));
  return copy;
}

function putValue(value: unknown): void {
  if (typeof value === "string") putString(value);
  else if (typeof value !== "object" || value === null) putAscii(JSON.stringify(value) ?? "null");
  else if (Array.isArray(value)) putArray(value);
  else putObject(value as Record<string, unknown>);
}

function putArray(items: unknown[]): void {
  putAscii("[");
  for (let index = 0; index < items.length; index++) {
    if (index > 0) putByte(COMMA);
    putValue(items[index]);
  }
  putAscii("]");
}

function putObject(object: Record<string, unknown>): void {
  const members: Member[] = [];
  putAscii("{");
  for (const key in object) {
    const value = object[key];
    if (value === undefined) continue;
    if (members.length > 0) putByte(COMMA);
    const from = end;
    putString(key);
    putByte(COLON);
    putValue(value);
    members.push({ key, from, to: end });
  }
  putAscii("}");
  if (members.length > 1) objects.push(members);
}

/** They are lined up past the end, and moved back together. The object keeps its place and length. */
function putInOrder(members: Member[]): void {
  const start = (members[0] as Member).from;
  let at = end;
  for (const { from, to } of sortByKey(members)) {
    bytes.copyWithin(at, from, to);
    at += to - from;
    bytes[at++] = COMMA;
  }
  bytes.copyWithin(start, end, at - 1);
}

/** Most objects have few keys, and for those `sort` takes longer to start than this to finish. */
function sortByKey(members: Member[]): Member[] {
  if (members.length > FEW_KEYS) return members.sort((one, other) => (comesAfter(one, other) ? 1 : -1));
  for (let next = 1; next < members.length; next++) {
    const member = members[next] as Member;
    let place = next;
    for (; place > 0 && comesAfter(members[place - 1] as Member, member); place--)
      members[place] = members[place - 1] as Member;
    members[place] = member;
  }
  return members;
}

function comesAfter({ key: one }: Member, { key: other }: Member): boolean {
  const difference = one.charCodeAt(0) - other.charCodeAt(0);
  return difference ? difference > 0 : one > other;
}

function putString(text: string): void {
  const { length } = text;
  const target = roomFor(2 * length + 2);
  let at = end;
  target[at++] = QUOTE;
  for (let index = 0; index < length; index++) {
    const unit = text.charCodeAt(index);
    if (unit < 0x20 || unit > 0x7f) {
      const quoted = JSON.stringify(text);
      end += roomFor(3 * quoted.length).write(quoted, end);
      return;
    }
    if (unit === QUOTE || unit === BACKSLASH) target[at++] = BACKSLASH;
    target[at++] = unit;
  }
  target[at++] = QUOTE;
  end = at;
}

function putAscii(text: string): void {
  for (let index = 0; index < text.length; index++) putByte(text.charCodeAt(index));
}

function putByte(byte: number): void {
  roomFor(1)[end++] = byte;
}

function roomFor(more: number): Buffer {
  if (end + more > bytes.length) bytes = Buffer.concat([bytes.subarray(0, end)], 2 * (end + more));
  return bytes;
}
