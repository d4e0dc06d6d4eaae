const [QUOTE, BACKSLASH] = [0x22, 0x5c];
const USUAL_BYTES = 64 * 1024;
const FEW_KEYS = 32;

const usual = Buffer.allocUnsafeSlow(USUAL_BYTES);
let bytes = usual;
let end = 0;

/**
 * What `canonicalJson` gives for plain data, in UTF-8. Every record needs it, and writing bytes takes a third of the time
 * of joining strings, and leaves no garbage.
 */
export function canonicalBytes(value: object): Buffer {
  end = 0;
  putValue(value);
  const written = Buffer.from(bytes.subarray(0, end));
  bytes = usual;
  return written;
}

function putValue(value: unknown): void {
  if (typeof value === "string") putString(value);
  else if (typeof value !== "object" || value === null) putAscii(JSON.stringify(value) ?? "");
  else if (Array.isArray(value)) putArray(value);
  else putObject(value as Record<string, unknown>);
}

function putArray(items: unknown[]): void {
  putAscii("[");
  for (let index = 0; index < items.length; index++) {
    if (index > 0) putAscii(",");
    putValue(items[index]);
  }
  putAscii("]");
}

function putObject(members: Record<string, unknown>): void {
  putAscii("{");
  const start = end;
  for (const key of sortedKeys(members)) {
    const value = members[key];
    if (value === undefined) continue;
    if (end > start) putAscii(",");
    putString(key);
    putAscii(":");
    putValue(value);
  }
  putAscii("}");
}

/** Most objects have few keys, and for those `sort` takes longer to start than this to finish. */
function sortedKeys(members: object): string[] {
  const keys = Object.keys(members);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let place = next;
    for (; place > 0 && comesAfter(keys[place - 1] as string, key); place--) keys[place] = keys[place - 1] as string;
    keys[place] = key;
  }
  return keys;
}

function comesAfter(one: string, other: string): boolean {
  const difference = one.charCodeAt(0) - other.charCodeAt(0);
  return difference ? difference > 0 : one > other;
}

function putString(text: string): void {
  const target = roomFor(2 * text.length + 2);
  let at = end;
  target[at++] = QUOTE;
  for (let index = 0; index < text.length; index++) {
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
  const target = roomFor(text.length);
  for (let index = 0; index < text.length; index++) target[end++] = text.charCodeAt(index);
}

function roomFor(more: number): Buffer {
  if (end + more > bytes.length) bytes = Buffer.concat([bytes.subarray(0, end)], 2 * (end + more));
  return bytes;
}
