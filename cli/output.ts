import type { Fact } from "#core/audit/describe.ts";
import { visible } from "#core/contract/text.ts";
import { formatDuration } from "#crds/scalars.ts";

export type Format = "json" | "yaml";

/** JSON may carry these as they are, and a terminal would obey them. */
const RAW_CONTROLS = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff]/g;

export const jsonText = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    RAW_CONTROLS,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export async function yamlText(value: unknown): Promise<string> {
  const { Document, visit } = await import("yaml");
  // Kubernetes reads YAML 1.1, in which a bare Off is a boolean.
  const document = new Document(JSON.parse(JSON.stringify(value)), { version: "1.1" });
  visit(document, {
    Scalar: (_key, node) =>
      void (visible(String(node.value)) !== String(node.value) && Object.assign(node, { type: "QUOTE_DOUBLE" })),
  });
  return document
    .toString({ lineWidth: 0, directives: false })
    .replace(RAW_CONTROLS, (character) => jsonText(character).slice(1, -1))
    .trimEnd();
}

export async function printData(format: Format, value: unknown): Promise<void> {
  console.log(format === "json" ? jsonText(value, 2) : await yamlText(value));
}

export const asList = (items: unknown[]) => ({ apiVersion: "v1", kind: "List", items });

type Cell = string | number | undefined;

export function tableText(rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => visible(String(cell ?? ""))));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("   ")
        .trimEnd(),
    )
    .join("\n");
}

/** The first cell of each row is its namespace, which is shown only with `-A`. */
export function printTable({ scope }: { scope?: string }, titles: string[], rows: Cell[][], nothing: string): void {
  if (rows.length === 0) console.error(`${nothing} in ${scope ? `the namespace ${scope}` : "any namespace"}.`);
  else console.log(tableText([["NAMESPACE", ...titles], ...rows].map((row) => row.slice(scope ? 1 : 0))));
}

const LABEL_WIDTH = 11;

export const factsText = (facts: Fact[]): string =>
  facts
    .flatMap(({ label, lines }) =>
      lines.map((line, index) => `  ${(index === 0 ? `${label}:` : "").padEnd(LABEL_WIDTH)}${line}`),
    )
    .join("\n");

/** In its largest unit or two, as kubectl shows an age. */
export const span = (milliseconds: number): string => /^(\d+\w){1,2}/.exec(formatDuration(milliseconds))?.[0] ?? "";
export const ago = (time: string): string => span(Date.now() - Date.parse(time));
export const until = (time: string): string => span(Date.parse(time) - Date.now());
