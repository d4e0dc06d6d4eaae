import type { FrameKind } from "#core/effect/http/socket-message.ts";

/** A whole message, however many fragments it came in, or a control frame. A close frame's data is its reason. */
export interface Frame {
  kind: FrameKind;
  data: Buffer;
  code?: number;
}

/** RFC 6455, 7.4, and IANA's registry. */
export const CLOSE = { goingAway: 1001, protocolError: 1002, policy: 1008, tooBig: 1009, restart: 1012, later: 1013 };
const MAX_REASON_BYTES = 123;

export const textFrame = (text: string): Frame => ({ kind: "text", data: Buffer.from(text) });

/** `reason` is in ASCII. */
export function closeFrame(code: number, reason = ""): Frame {
  return { kind: "close", code, data: Buffer.from(reason.slice(0, MAX_REASON_BYTES)) };
}

export const isMessage = ({ kind }: Frame): boolean => kind === "text" || kind === "binary";
