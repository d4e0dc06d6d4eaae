import { constants } from "node:http2";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { pause } from "#runtime/backoff.ts";

// A case is a request, and what the server does: `raw` on an HTTP/1.1 socket, or `stream` on an HTTP/2 stream.
// `early` answers without reading the request's body, and `broken` must fail for every client.

const TEXT = "plain words, ".repeat(40);
const MIB = 2 ** 20;
/** One character for each byte, as Node holds headers. */
const ACCENTED = Buffer.from("résumé ✓").toString("latin1");
const FILE_HEADERS = { "x-name": ACCENTED, "content-disposition": `attachment; filename="${ACCENTED}"` };

const lines = (fields) =>
  Object.entries(fields)
    .flatMap(([name, value]) => [value].flat().map((one) => `${name}: ${one}\r\n`))
    .join("");
const head = (status, fields = {}) => Buffer.from(`HTTP/1.1 ${status}\r\n${lines(fields)}\r\n`, "latin1");
const whole = (status, fields, body) =>
  Buffer.concat([head(status, { ...fields, "content-length": Buffer.byteLength(body) }), Buffer.from(body)]);
const chunk = (text) => `${text.length.toString(16)}\r\n${text}\r\n`;
const CHUNKED = { "transfer-encoding": "chunked" };

/** The same answer in both versions of HTTP. */
const answer = (status, fields = {}, body: string | Buffer = TEXT) => ({
  raw: (socket) => socket.write(whole(`${status} Fine`, fields, body)),
  stream(stream) {
    stream.respond({ ":status": status, ...fields });
    stream.end(body);
  },
});
const bodiless = (status, fields) => ({
  raw: (socket) => socket.write(head(`${status} Fine`, fields)),
  stream: (stream) => stream.respond({ ":status": status, ...fields }, { endStream: true }),
});
const coded = (coding, body) => answer(200, { "content-encoding": coding }, body);
const after = (status, fields) => ({
  raw: (socket) => socket.write(Buffer.concat([head(`${status} Soon`, fields), whole("200 OK", {}, TEXT)])),
  stream(stream) {
    stream.additionalHeaders({ ":status": status, ...fields });
    answer(200).stream(stream);
  },
});
const slowly = (fields, quietMs) => ({
  async raw(socket) {
    socket.write(head("200 OK", { ...fields, ...CHUNKED }));
    await pause(quietMs);
    socket.write(`${chunk("data: late\n\n")}0\r\n\r\n`);
  },
  async stream(stream) {
    stream.respond(fields);
    await pause(quietMs);
    stream.end("data: late\n\n");
  },
});

export const CASES = [
  { name: "a plain answer", ...answer(200) },
  { name: "a 304 with a length", ...bodiless(304, { "content-length": 520, etag: '"a"' }) },
  { name: "a 204 with a length", raw: bodiless(204, { "content-length": 520 }).raw },
  { name: "HEAD with a length", method: "HEAD", ...bodiless(200, { "content-length": 520 }) },
  { name: "HEAD of a gzip file", method: "HEAD", ...bodiless(200, { "content-encoding": "gzip" }) },
  { name: "a range", headers: { range: "bytes=0-4" }, ...answer(206, { "content-range": "bytes 0-4/520" }, "plain") },
  { name: "a status with no name", ...answer(599) },
  { name: "gzip", ...coded("gzip", gzipSync(TEXT)) },
  { name: "an empty gzip body", ...coded("gzip", "") },
  { name: "an empty brotli body", ...coded("br", "") },
  { name: "x-gzip", ...coded("x-gzip", gzipSync(TEXT)) },
  { name: "deflate", ...coded("deflate", deflateSync(TEXT)) },
  { name: "raw deflate", ...coded("deflate", deflateRawSync(TEXT)) },
  { name: "stacked codings", ...coded("deflate, gzip", gzipSync(deflateSync(TEXT))) },
  { name: "brotli", ...coded("br", brotliCompressSync(TEXT)) },
  { name: "a 20 kB header", ...answer(200, { "x-policy": "a".repeat(20_000) }) },
  { name: "a 20 kB request header", headers: { "x-claims": "a".repeat(20_000) }, ...answer(200) },
  { name: "repeated headers", ...answer(200, { "set-cookie": ["a=1; Path=/", "b=2, c"], "x-tag": ["one", "two"] }) },
  { name: "header bytes beyond ASCII", headers: FILE_HEADERS, ...answer(200, FILE_HEADERS) },
  { name: "header bytes beyond ASCII, on a stream", ...slowly(FILE_HEADERS, 200) },
  { name: "a quiet stream", ...slowly({ "content-type": "text/event-stream" }, 300) },
  { name: "an unasked 100", ...after(100, {}) },
  { name: "early hints", ...after(103, { link: "</a.css>; rel=preload" }) },
  {
    name: "trailers",
    headers: { te: "trailers" },
    raw: (socket) =>
      socket.write(`${head("200 OK", { ...CHUNKED, trailer: "x-sum" })}${chunk(TEXT)}0\r\nx-sum: 7\r\n\r\n`),
    stream(stream) {
      stream.respond({ trailer: "x-sum" }, { waitForTrailers: true });
      stream.on("wantTrailers", () => stream.sendTrailers({ "x-sum": "7" })).end(TEXT);
    },
  },
  { name: "trailers that are announced and cannot come", ...answer(200, { trailer: "x-sum" }) },
  { name: "a body that ends with its connection", raw: (socket) => socket.end(`${head("200 OK")}${TEXT}`) },
  { name: "HTTP/1.0", raw: (socket) => socket.end(`HTTP/1.0 200 Old\r\n\r\n${TEXT}`) },
  { name: "a large download", ...answer(200, {}, TEXT.repeat(3000)) },
  { name: "a GET with a body", uploadBytes: 20, ...answer(200) },
  { name: "a POST with no body", method: "POST", ...answer(201) },
  { name: "a DELETE with a body", method: "DELETE", uploadBytes: 20, ...answer(200) },
  { name: "PROPFIND", method: "PROPFIND", uploadBytes: 20, ...answer(207) },
  { name: "PURGE", method: "PURGE", ...answer(200) },
  {
    name: "an upload that expects 100",
    method: "PUT",
    headers: { expect: "100-continue" },
    uploadBytes: 9000,
    ...answer(201),
  },
  {
    name: "an upload that is refused unread",
    ...{ method: "PUT", headers: { expect: "100-continue" }, uploadBytes: 2 * MIB, early: true },
    raw: (socket) => socket.write(whole("413 Too Much", { connection: "close" }, "no"), () => socket.destroy()),
  },
  { name: "an answer ahead of the upload", method: "PUT", uploadBytes: 200_000, early: true, ...answer(401) },
  {
    name: "a body that breaks off",
    broken: true,
    raw: (socket) => socket.end(`${head("200 OK", CHUNKED)}${chunk(TEXT)}`),
    stream(stream) {
      stream.respond({});
      stream.write(TEXT, () => setTimeout(() => stream.session.destroy(undefined, constants.NGHTTP2_CANCEL), 150));
    },
  },
];
