import * as z from "zod";
import { Timestamp } from "./scalars.ts";

export const PreviewPart = z.strictObject({
  label: z
    .enum(["From", "To", "Cc", "Bcc", "Subject", "Text", "HTML", "Commits", "Files", "Changes", "Error", "Rows"])
    .describe("What the lines are."),
  lines: z.array(z.string()).describe("The agent's or the server's text, redacted."),
  omitted: z.int().optional().describe("How many more lines there are."),
});
export type PreviewPart = z.infer<typeof PreviewPart>;

export const Preview = z.strictObject({
  source: z.enum(["Message", "Push", "DryRun", "Plan"]).describe("What it was taken from."),
  takenAt: Timestamp.describe("When it was taken. It is not taken again."),
  parts: z.array(PreviewPart).describe("What it shows."),
  notes: z.array(z.string()).describe("What CB4A says of it, such as what it cannot show."),
});
export type Preview = z.infer<typeof Preview>;
