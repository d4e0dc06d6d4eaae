import type { Socket } from "node:net";
import { holdsWholeRecord, startsTls } from "./client-hello.ts";

export type FirstProtocol = "tls" | "http" | "http2" | "other" | "silence";

const LONGEST_METHOD = 24;

function detectProtocol(bytes: Buffer): FirstProtocol | undefined {
  if (startsTls(bytes)) return holdsWholeRecord(bytes) ? "tls" : undefined;
  const text = bytes.toString("latin1", 0, LONGEST_METHOD);
  if (text.startsWith("PRI ")) return "http2";
  if (/^[A-Z-]+ /.test(text)) return "http";
  return /^[A-Z-]*$/.test(text) && bytes.length < LONGEST_METHOD ? undefined : "other";
}

/** Looks at what a client says first, and puts it back for whoever takes the connection. */
export function firstBytes(socket: Socket, patienceMs: number): Promise<{ protocol: FirstProtocol; bytes: Buffer }> {
  return new Promise((resolve) => {
    let bytes: Buffer = Buffer.alloc(0);
    const settle = (protocol: FirstProtocol): void => {
      clearTimeout(timer);
      socket.off("readable", read).off("close", giveUp).off("end", giveUp);
      if (bytes.length > 0 && !socket.readableEnded) socket.unshift(bytes);
      resolve({ protocol, bytes });
    };
    const read = (): void => {
      for (let chunk = socket.read(); chunk; chunk = socket.read()) bytes = Buffer.concat([bytes, chunk]);
      const protocol = detectProtocol(bytes);
      if (protocol) settle(protocol);
    };
    const giveUp = (): void => settle(bytes.length > 0 ? "other" : "silence");
    const timer = setTimeout(giveUp, patienceMs);
    socket.on("readable", read).once("close", giveUp).once("end", giveUp);
  });
}
