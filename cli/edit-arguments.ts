import { spawnSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { readText } from "./files.ts";

/** The arguments after each `--set`, and then after the editor, if one is given. */
export async function editedArguments(shown: string, assignments: string[], editor?: string): Promise<string> {
  const args = parseJson(shown) as JsonObject;
  for (const assignment of assignments) assign(args, assignment);
  return stringifyJson(editor ? await inEditor(args, editor) : args);
}

/** `items[0].name=x`. A value replaces text as text, and anything else as JSON. */
function assign(args: JsonObject, assignment: string): void {
  const [, path, text = ""] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  const steps = path?.split(/[.[\]]+/).filter(Boolean) ?? [];
  const last = steps.pop();
  if (last === undefined) throw new InvalidInput(`--set ${assignment}: expected PATH=VALUE`);
  const parent = steps.reduce<unknown>(
    (value, step) => (value && Object.hasOwn(value, step) ? (value as JsonObject)[step] : undefined),
    args,
  );
  const holds = isJsonObject(parent) || Array.isArray(parent);
  // A misspelt name would leave the old value in place, and add one that the tool ignores.
  if (!holds || !Object.hasOwn(parent, last))
    throw new InvalidInput(`--set ${path}: the call has no such argument; --edit can add one`);
  const members = parent as JsonObject;
  try {
    members[last] = typeof members[last] === "string" ? text : parseJson(text);
  } catch {
    throw new InvalidInput(
      `--set ${path}: this argument is not text, so give it as JSON, such as ${stringifyJson(members[last] as Json)}`,
    );
  }
}

async function inEditor(args: JsonObject, editor: string): Promise<Json> {
  const folder = await mkdtemp(join(tmpdir(), "cb4a-"));
  const file = join(folder, "arguments.json");
  const members = Object.entries(args).map(([name, value]) => `  ${JSON.stringify(name)}: ${stringifyJson(value)}`);
  await writeFile(file, `{\n${members.join(",\n")}\n}\n`);
  // The editor's setting may hold flags of its own, as it may for kubectl.
  const { status } = spawnSync("sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
  try {
    if (status !== 0) throw new Error(`the editor ended with status ${status}`);
    const edited = parseJson(await readText(file));
    await rm(folder, { recursive: true });
    return edited;
  } catch (error) {
    throw new InvalidInput(`${errorMessage(error)}. Nothing was approved, and your edit is kept in ${file}`);
  }
}
