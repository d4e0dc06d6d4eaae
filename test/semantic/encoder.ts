import { readFile } from "node:fs/promises";
import { type Encoder, loadEncoder } from "#operator/semantic/local/encoder.ts";
import { keepModelIn } from "#runtime/model-files.ts";
import { ONNX_RUNTIME } from "../../scripts/bundle.ts";

/** The operator's encoder, on this thread, from the folder that `npm start -- --semantic` uses. */
export async function openEncoder(): Promise<Encoder> {
  return loadEncoder(await keepModelIn(".cb4a/model"), await readFile(ONNX_RUNTIME));
}
