const RECORD_HEADER_BYTES = 5;
const SERVER_NAME_EXTENSION = 0;

export const startsTls = (bytes: Buffer): boolean => bytes[0] === 0x16;

export const holdsWholeRecord = (bytes: Buffer): boolean =>
  bytes.length >= RECORD_HEADER_BYTES && bytes.length >= RECORD_HEADER_BYTES + bytes.readUInt16BE(3);

/** The server name in a TLS ClientHello (RFC 8446, 4.1.2). Node tells it only once it has taken over the handshake. */
export function parseServerName(record: Buffer): string | undefined {
  // Past the record's and the handshake's headers, the version and the random bytes.
  let at = RECORD_HEADER_BYTES + 4 + 2 + 32;
  const number = (bytes: number): number => {
    at += bytes;
    return at <= record.length ? record.readUIntBE(at - bytes, bytes) : 0;
  };
  const vector = (lengthBytes: number): Buffer => {
    const length = number(lengthBytes);
    at += length;
    return record.subarray(at - length, at);
  };
  // The session id, the cipher suites and the compression methods.
  for (const lengthBytes of [1, 2, 1]) vector(lengthBytes);
  number(2);
  while (at + 4 <= record.length) {
    const [type, data] = [number(2), vector(2)];
    if (type === SERVER_NAME_EXTENSION) return data.toString("latin1", 5) || undefined;
  }
  return undefined;
}
