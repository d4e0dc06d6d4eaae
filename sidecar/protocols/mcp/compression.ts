import { Readable } from "node:stream";
import { type Stop, unscannable } from "../../pipeline/outcomes.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import { contentCoding, decompressOffered } from "../http/codings.ts";

/** These describe the compressed bytes. */
const CODED_HEADER = /^content-(encoding|length|md5|digest)$/;

/** Some servers compress although that was declined. Absent for a coding that cannot be undone. */
export function decompressed(reply: Reply): Reply | undefined {
  const coding = contentCoding(reply.headers["content-encoding"]);
  if (coding === "") return reply;
  const plain = decompressOffered(reply.body, coding, coding);
  if (!plain) return undefined;
  const headers = Object.fromEntries(Object.entries(reply.headers).filter(([name]) => !CODED_HEADER.test(name)));
  return { ...reply, headers, body: Readable.from(plain, { objectMode: false }).once("close", () => discard(reply)) };
}

export function discardUnreadable(reply: Reply): Stop {
  discard(reply);
  return unscannable(`it is compressed with ${contentCoding(reply.headers["content-encoding"])}, which was declined`);
}
