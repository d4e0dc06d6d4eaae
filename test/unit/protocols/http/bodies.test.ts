import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RequestBody } from "#sidecar/protocols/body.ts";
import { awsChunkData } from "#sidecar/protocols/http/aws-chunked.ts";
import { contentCoding, decompress, withReadableCodings } from "#sidecar/protocols/http/codings.ts";
import { HeldBody } from "#sidecar/protocols/http/request.ts";
import { sampleUpload } from "#sidecar/protocols/http/upload.ts";
import { bodyPorts } from "../../../support/thread.ts";
import { cuts, cutUp } from "./chunking.ts";

const { signal } = new AbortController();
const MIB = 2 ** 20;
const TEXT = Buffer.from("some text\r\n0\r\n\r\nthat looks like framing");

describe("compression", () => {
  const expand = (bytes, coding, ports = bodyPorts()) =>
    decompress(bytes, coding, MIB, new RequestBody({ signal }, ports));

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync],
    ["br", brotliCompressSync],
    [contentCoding("X-Gzip"), gzipSync],
    [contentCoding("gzip, br"), (bytes) => brotliCompressSync(gzipSync(bytes))],
  ])("%s is undone, up to the limit", async (coding, compress) => {
    expect(await expand(compress(TEXT), coding)).toEqual(TEXT);
    expect(await expand(compress(Buffer.alloc(MIB + 1)), coding)).toBeUndefined();
  });

  describe("zstd, as its own program writes it from a pipe, with no size in the frame", () => {
    const hellos = Buffer.from("KLUv/QRYbQAAMGhlbGxvIAEAT1KVIryI8CI=", "base64");
    const mibOfZeros = Buffer.from("KLUv/QRYVAAAEAAAAQD7/znAAgIAEAACABAAAgAQAAIAEAACABAAAgAQAAMAEADxPhbh", "base64");
    const withWindowOfOneGib = Buffer.from("KLUv/QSgKQAAaGVsbG+jbZ+I", "base64");

    test("is undone, frame after frame", async () => {
      expect(String(await expand(Buffer.concat([hellos, hellos]), "zstd"))).toBe("hello ".repeat(200));
      expect(await expand(mibOfZeros, "zstd")).toHaveLength(MIB);
    });

    test("takes no memory for the window that it claims", async () => {
      expect(String(await expand(withWindowOfOneGib, "zstd"))).toBe("hello");
    });

    test.each([
      ["expands past the limit", Buffer.concat([mibOfZeros, hellos])],
      ["is cut short", hellos.subarray(0, -6)],
      ["has bytes after it", Buffer.concat([hellos, TEXT])],
    ])("is not read if it %s", async (_, bytes) => {
      expect(await expand(bytes, "zstd")).toBeUndefined();
      expect(await expand(hellos, "zstd")).toHaveLength(600);
    });
  });

  test("bytes that hide after the compressed stream are refused", async () => {
    await expect(expand(Buffer.concat([deflateSync(TEXT), TEXT]), "deflate")).rejects.toThrow("bytes follow");
  });

  test("what a small body expands to takes room like a large one, and nothing else does", async () => {
    const impatient = { sleep: async () => {} };
    const [small, ports] = [gzipSync(Buffer.alloc(MIB)), bodyPorts(MIB, impatient)];
    expect(await expand(small, "gzip", ports)).toHaveLength(MIB);
    expect(await expand(gzipSync(TEXT), "gzip", ports)).toEqual(TEXT);
    await expect(expand(small, "gzip", ports)).rejects.toThrow("no room");
  });

  test("what expands past the limit is thrown away, and keeps no room", async () => {
    const ports = bodyPorts(MIB);
    await expand(gzipSync(Buffer.alloc(MIB + 1)), "gzip", ports);
    expect(await expand(gzipSync(Buffer.alloc(MIB)), "gzip", ports)).toHaveLength(MIB);
  });

  test("a server is offered only what can be scanned", () => {
    expect(withReadableCodings({ "accept-encoding": "zstd, gzip;q=0.5" })).toEqual({ "accept-encoding": "gzip;q=0.5" });
    expect(withReadableCodings({ "accept-encoding": "gzip,br" })).toEqual({ "accept-encoding": "gzip,br" });
  });
});

describe("aws-chunked", () => {
  const framed = (trailer) =>
    Buffer.from(`${TEXT.length.toString(16)};chunk-signature=${"a".repeat(64)}\r\n${TEXT}\r\n0\r\n${trailer}\r\n\r\n`);

  test("gives the same data however it is cut", () => {
    const same = fc.asyncProperty(cuts, async (at) => {
      expect(await buffer(awsChunkData(cutUp(framed("x-amz-checksum-crc32:AAAAAA=="), at)))).toEqual(TEXT);
    });
    return fc.assert(same, { seed: 1 });
  });

  test("has no room for anything but checksums", async () => {
    await expect(buffer(awsChunkData([framed("x-note:hidden")]))).rejects.toThrow("not valid aws-chunked");
  });
});

describe("a large multipart body", () => {
  const hashOf = async (template, boundary, at = []) =>
    (await sampleUpload(Readable.from(cutUp(Buffer.from(template.replaceAll("|", `--${boundary}`)), at)), boundary))
      .sha256;

  test("has one hash, whatever its boundary and however it is cut", async () => {
    const expected = await hashOf("|one--|two|--", "first");
    const same = fc.asyncProperty(cuts, async (at) => {
      expect(await hashOf("|one--|two|--", "a-longer-second", at)).toBe(expected);
    });
    await fc.assert(same, { seed: 1, numRuns: 40 });
  });

  test("has another hash when a boundary moves", async () => {
    expect(await hashOf("|ab|c|", "x")).not.toBe(await hashOf("|a|bc|", "x"));
  });
});

describe("the room that requests share", () => {
  const exchangeOf = (bytes) => ({
    method: "PUT",
    url: new URL("http://example.com/file"),
    headers: {},
    signal,
    body: Readable.from(cutUp(bytes, [MIB, 5 * MIB, 17 * MIB, 19 * MIB])),
  });

  test("a large request waits while memory is taken, and a small one never", async () => {
    const ports = bodyPorts(MIB);
    const [first, second, small] = [MIB, MIB, 1000].map(
      (size) => new RequestBody(exchangeOf(Buffer.alloc(size)), ports),
    );
    await first.bytes();
    const waiting = second.bytes();
    expect(await small.bytes()).toHaveLength(1000);
    expect(await Promise.race([waiting, nextTurn("waits")])).toBe("waits");
    await first.release();
    expect(await waiting).toHaveLength(MIB);
  });

  test.each([0, -1, 1, undefined])("a body is read as it is if its stated length is off by %s", async (off) => {
    const bytes = randomBytes(2 * MIB);
    const headers = off === undefined ? {} : { "content-length": String(bytes.length + off) };
    expect((await new RequestBody({ ...exchangeOf(bytes), headers }, bodyPorts()).bytes()).equals(bytes)).toBe(true);
  });

  test("an upload that overfills the disk is refused, and can still be sent whole where nothing enforces", async () => {
    const [room, bytes] = [{ bytes: 18 * MIB }, randomBytes(20 * MIB)];
    const exchange = exchangeOf(bytes);
    const body = new RequestBody(exchange, bodyPorts());
    const held = new HeldBody({ exchange, body }, room);
    await expect(held.read()).rejects.toThrow("waiting uploads");
    expect((await buffer(await held.outgoing())).equals(bytes)).toBe(true);
    await body.release();
    expect(room.bytes).toBe(18 * MIB);
  });
});
