import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Dispatcher, fetch } from "undici";
import { errorMessage } from "#core/contract/errors.ts";

export const MODEL_NAME = "Xenova/all-MiniLM-L6-v2";
export const MODEL_HUB = "https://huggingface.co";
const REVISION = "751bff37182d3f1213fa05d7196b954e230abad9";
const DOWNLOAD_MS = 300_000;

interface PinnedFile {
  path: string;
  bytes: number;
  sha256: string;
}

/** The head was trained on exactly this encoder, so no other file will do, wherever it comes from. */
const ENCODER: PinnedFile = {
  path: "onnx/model_quantized.onnx",
  bytes: 22_972_370,
  sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
const TOKENIZER: PinnedFile = {
  path: "tokenizer.json",
  bytes: 711_661,
  sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

export interface ModelFiles {
  encoder: Uint8Array;
  tokenizer: Uint8Array;
}

export async function readModel(folder: string): Promise<ModelFiles> {
  const read = async (file: PinnedFile): Promise<Uint8Array> => {
    const path = join(folder, file.path);
    return verified(await readFile(path), file, path);
  };
  return { tokenizer: await read(TOKENIZER), encoder: await read(ENCODER) };
}

export async function downloadModel(hub: string, dispatcher?: Dispatcher): Promise<ModelFiles> {
  return { tokenizer: await download(TOKENIZER, hub, dispatcher), encoder: await download(ENCODER, hub, dispatcher) };
}

/** Downloads what the folder lacks, and checks what it has. */
export async function keepModelIn(folder: string): Promise<ModelFiles> {
  for (const file of [TOKENIZER, ENCODER]) {
    const path = join(folder, file.path);
    if (existsSync(path)) continue;
    const content = await download(file, MODEL_HUB);
    const partial = `${path}.${randomUUID()}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, content);
    await rename(partial, path);
  }
  return readModel(folder);
}

async function download(file: PinnedFile, hub: string, dispatcher?: Dispatcher): Promise<Uint8Array> {
  const url = `${hub.replace(/\/$/, "")}/${MODEL_NAME}/resolve/${REVISION}/${file.path}`;
  const chunks: Uint8Array[] = [];
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(DOWNLOAD_MS) });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`HTTP ${response.status}`);
    }
    let received = 0;
    for await (const chunk of response.body ?? []) {
      received += chunk.length;
      if (received > file.bytes) throw new Error(`it is longer than the pinned ${file.bytes} bytes`);
      chunks.push(chunk);
    }
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason as its cause.
    throw new Error(`cannot download ${url}: ${errorMessage((error as Error).cause ?? error)}`);
  }
  return verified(Buffer.concat(chunks), file, url);
}

function verified(content: Uint8Array, { sha256 }: PinnedFile, source: string): Uint8Array {
  const found = createHash("sha256").update(content).digest("hex");
  if (found !== sha256) throw new Error(`${source} has the SHA-256 ${found}, and not the pinned ${sha256}`);
  return content;
}
