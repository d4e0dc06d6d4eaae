import { writeFile } from "node:fs/promises";
import { parseAllDocuments } from "yaml";
import type { Suggestion } from "#core/audit/suggest.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { visible } from "#core/contract/text.ts";
import { spacingHint } from "./check/policy-files.ts";
import { readText } from "./files.ts";
import { patchPolicyText } from "./policy-edit.ts";

type Change = Pick<Suggestion, "id" | "namespace" | "policy" | "summary" | "patch">;

/** Makes all the changes that are for this file's policies, or none. */
export async function writeSuggestions(file: string, changes: Change[]): Promise<void> {
  const original = await readText(file, { keepBom: true });
  assertYaml(file, original);
  let text = original;
  const report: string[] = [];
  const absent: string[] = [];
  for (const { id, namespace, policy, summary, patch } of changes) {
    const edited = patchPolicyText(text, { namespace, name: policy }, patch);
    if (edited === undefined) absent.push(`${namespace}/${policy}`);
    else report.push(`${id} ${edited === text ? "is already in" : "written to"} ${file}: ${summary}`);
    text = edited ?? text;
  }
  const missing = `${file} does not hold the policy ${unique(absent).join(" or ")}`;
  if (report.length === 0) throw new InvalidInput(missing);
  if (text !== original) await writeFile(file, text);
  console.log(report.map(visible).join("\n"));
  if (absent.length > 0) console.error(`${missing}, whose suggestions were left out`);
}

function assertYaml(file: string, original: string): void {
  const text = original.replace(/\r\n?/g, "\n");
  for (const document of parseAllDocuments(text, { prettyErrors: false })) {
    const [error] = document.errors;
    if (!error) continue;
    const line = text.slice(0, error.pos[0]).split("\n").length;
    throw new InvalidInput(`${file}:${line}: ${visible(error.message)}${spacingHint(text, document)}`);
  }
}
