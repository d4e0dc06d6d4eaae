import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { errorMessage, parseInput } from "#core/contract/errors.ts";
import { Pack } from "#crds/pack.ts";
import { awsAccessLevels } from "./aws-access-levels.ts";
import { compileWords } from "./compile-words.ts";

const ROOT = join(import.meta.dirname, "..");

/** The sidecar gets the packs as JSON, so that it needs no YAML parser, and a mistake in one fails the build. */
export async function compilePacks(): Promise<void> {
  await compileWords();
  const files = (await readdir(join(ROOT, "packs"))).filter((name) => name.endsWith(".yaml")).sort();
  const packs = await Promise.all(files.map(readPack));
  await writeFile(
    join(ROOT, "core/knowledge/built-in-packs.json"),
    JSON.stringify(packs.map(({ cases: _onlyForTests, ...pack }) => pack)),
  );
  await writeFile(join(ROOT, "core/knowledge/built-in-aws.json"), JSON.stringify(await awsAccessLevels()));
}

export async function readPack(file: string): Promise<Pack> {
  try {
    return parseInput(Pack, parse(await readFile(join(ROOT, "packs", file), "utf8")));
  } catch (error) {
    throw new Error(`packs/${file}: ${errorMessage(error)}`);
  }
}
