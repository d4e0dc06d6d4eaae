import type { Outcome } from "#core/contract/outcome.ts";
import { shorten, visible } from "#core/contract/text.ts";
import type { Push } from "#core/effect/http/git.ts";

const DATA_BAND = 1;
const MESSAGE_BAND = 2;
/** Fits a packet of the smaller `side-band` too. */
const BAND_BYTES = 990;
const FLUSH = Buffer.from("0000");

export function packet(data: Buffer | string): Buffer {
  const bytes = Buffer.from(data);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, "0")), bytes]);
}

function banded(band: number, data: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(data.length / BAND_BYTES) }, (_, index) =>
    packet(Buffer.concat([Buffer.of(band), data.subarray(index * BAND_BYTES, (index + 1) * BAND_BYTES)])),
  );
}

/** A sentence for whoever reads the terminal, then the outcome for a program. Git puts `remote:` before each line. */
export const remoteMessage = (outcome: Outcome): string =>
  `CB4A: ${visible(outcome.message)}\n${visible(JSON.stringify(outcome))}\n`;

/** Refuses every ref of a push, as a server's pre-receive hook does. */
export function pushReport({ updates, capabilities }: Push, outcome: Outcome): Buffer {
  const refusals = updates.map(({ ref }) => packet(`ng ${ref} ${outcome.status}: ${outcome.reason}\n`));
  const report = Buffer.concat([packet("unpack ok\n"), ...refusals, FLUSH]);
  if (!capabilities.some((capability) => capability.startsWith("side-band"))) return report;
  return Buffer.concat([
    ...banded(MESSAGE_BAND, Buffer.from(remoteMessage(outcome))),
    ...banded(DATA_BAND, report),
    FLUSH,
  ]);
}

/** Git prints this packet wherever it comes, as `remote error`. */
export const errorPacket = (outcome: Outcome): Buffer => packet(`ERR ${shorten(remoteMessage(outcome), 16_000)}`);

/** Whether a server's own report refuses the pack or a ref. */
export const reportsFailure = (report: string): boolean => /[0-9a-f]{4}(ng refs\/|unpack (?!ok))/.test(report);
