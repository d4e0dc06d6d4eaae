import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";

const utf8 = (keepBom = false) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepBom });

export function unreadable(path: string, error: unknown): InvalidInput {
  const causes: Record<string, string> = {
    ENOENT: "there is no such file",
    EISDIR: "it is a folder",
    ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text: save it as UTF-8",
  };
  return new InvalidInput(`${path}: ${causes[(error as NodeJS.ErrnoException).code ?? ""] ?? errorMessage(error)}`);
}

export async function readText(path: string, { keepBom = false } = {}): Promise<string> {
  try {
    return utf8(keepBom).decode(await readFile(path));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The lines that are not blank, one at a time, each with its place. `-` is standard input. */
export async function* readLines(path: string): AsyncGenerator<{ place: string; number: number; text: string }> {
  const [name, bytes] = path === "-" ? ["stdin", process.stdin] : [path, createReadStream(path)];
  async function* decoded(): AsyncGenerator<string> {
    const decoder = utf8();
    for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  }
  let number = 0;
  try {
    for await (const line of createInterface({
      input: Readable.from(decoded()),
      crlfDelay: Number.POSITIVE_INFINITY,
    })) {
      const text = line.trim();
      number++;
      if (text) yield { place: `${name}:${number}`, number, text };
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}
