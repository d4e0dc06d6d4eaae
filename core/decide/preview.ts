import type { Decision } from "#core/contract/decision.ts";
import { shorten } from "#core/contract/text.ts";
import type { Preview, PreviewPart } from "#crds/preview.ts";
import { Mask } from "./mask.ts";

export const MAX_PREVIEW_BYTES = 6144;
const MAX_LINES = 100;
/** Redaction reads further than any line is shown, so that it recognises a secret that the cut would halve. */
const REDACTED_LENGTH = 4 * MAX_PREVIEW_BYTES;
const SHORTEST_LINE = 160;

/** A preview before it is redacted and cut to size. A text may have many lines. `notes` hold no word of an agent's. */
export interface PreviewDraft extends Pick<Preview, "source" | "notes"> {
  parts: { label: PreviewPart["label"]; texts: string[] }[];
  /** Addresses that stay visible, beside those that the call's effects name. */
  recipients?: string[];
}

export function finishPreview(draft: PreviewDraft, decision: Decision, takenAt: Date): Preview | undefined {
  const mask = new Mask(decision, draft.recipients);
  const redactedLines = (text: string): string[] => {
    const beyond = text.length > REDACTED_LENGTH ? "…" : "";
    return (mask.text(text.slice(0, REDACTED_LENGTH)) + beyond).toWellFormed().trimEnd().split(/\r?\n/);
  };
  const parts = draft.parts
    .filter(({ texts }) => texts.length > 0)
    .map(({ label, texts }) => ({
      label,
      lines: texts.slice(0, MAX_LINES).flatMap(redactedLines),
      omitted: Math.max(0, texts.length - MAX_LINES),
    }));
  const { source, notes } = draft;
  return fitPreview({ source, takenAt: takenAt.toISOString(), parts, notes }, MAX_PREVIEW_BYTES);
}

/** Cuts all parts by one measure, so that padding in one cannot push another out of sight. Absent if none fits. */
export function fitPreview(preview: Preview, room: number): Preview | undefined {
  for (let length = MAX_PREVIEW_BYTES; length >= SHORTEST_LINE; length = Math.floor(length * 0.8)) {
    const fitted = { ...preview, parts: preview.parts.map((part) => cutPart(part, length)) };
    if (Buffer.byteLength(JSON.stringify(fitted)) <= room) return fitted;
  }
  return undefined;
}

function cutPart({ label, lines, omitted = 0 }: PreviewPart, length: number): PreviewPart {
  const kept: string[] = [];
  let left = length;
  for (const line of lines.slice(0, MAX_LINES)) {
    if (left <= 0) break;
    kept.push(shorten(line, Math.max(left, SHORTEST_LINE)));
    left -= line.length + 1;
  }
  return { label, lines: kept, omitted: omitted + lines.length - kept.length || undefined };
}
