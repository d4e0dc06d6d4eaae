import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import type { ModelFiles } from "#runtime/model-files.ts";

export const DIMENSIONS = 384;
/** BERT's [CLS] and [SEP]. */
const [START, END] = [101, 102];

export interface Encoder {
  tokenize(word: string): number[];
  /** A vector for each token, in its context. It keeps the thread busy until it is done. */
  embed(tokens: number[]): Promise<Float32Array[]>;
}

/** MiniLM on ONNX Runtime's WebAssembly build, which needs no native library and runs on any CPU. */
export async function loadEncoder(files: ModelFiles, runtime: Uint8Array): Promise<Encoder> {
  env.wasm.wasmBinary = runtime;
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(files.encoder);
  const tokenizer = new Tokenizer(JSON.parse(new TextDecoder().decode(files.tokenizer)), {});

  return {
    // In lower case, an agent's "[SEP]" is only text.
    tokenize: (word) => tokenizer.encode(word.toLowerCase(), { add_special_tokens: false }).ids,
    async embed(tokens) {
      const ids = [START, ...tokens, END];
      const row = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
      const { last_hidden_state: output } = await session.run({
        input_ids: row(ids),
        attention_mask: row(ids.map(() => 1)),
        token_type_ids: row(ids.map(() => 0)),
      });
      const vectors = output?.data as Float32Array;
      return tokens.map((_, index) => vectors.subarray((index + 1) * DIMENSIONS, (index + 2) * DIMENSIONS));
    },
  };
}
