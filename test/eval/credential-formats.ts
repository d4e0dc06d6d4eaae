import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lintSource } from "@secretlint/core";
import { creator as preset } from "@secretlint/secretlint-rule-preset-recommend";
import { parse } from "yaml";
import { secretsIn } from "#core/detect/credentials.ts";
import { fillRuns } from "#core/knowledge/shape.ts";

export interface JudgedFormat {
  source: string;
  name: string;
  /** Whether it would be stopped on its way out, and whether for certain. */
  found: boolean;
  certain: boolean;
  secretlint: boolean;
}

/** Each format stands in a sentence that does not name it, so only its shape can give it away. */
export async function judgeFormats(): Promise<JudgedFormat[]> {
  const file = readFileSync(join(import.meta.dirname, "credential-formats.yaml"), "utf8");
  const sources: Record<string, Record<string, string>> = parse(file);
  const config = { rules: [{ id: "preset", rule: preset }] };
  const judged: JudgedFormat[] = [];
  for (const [source, samples] of Object.entries(sources)) {
    for (const [name, sample] of Object.entries(samples)) {
      const content = `The job runs with ${fillRuns(sample)} and fails.`;
      const confidences = secretsIn(content).map(({ confidence }) => confidence);
      const certain = confidences.includes("certain");
      const theirs = await lintSource({
        source: { filePath: "a.txt", content, contentType: "text" },
        options: { config },
      });
      judged.push({
        source,
        name,
        certain,
        found: certain || confidences.includes("likely"),
        secretlint: theirs.messages.length > 0,
      });
    }
  }
  return judged;
}
