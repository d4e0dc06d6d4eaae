import { InvalidInput } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";

/** To take more values than this from the worker would cost the main thread as much as to parse them. */
const MAX_SPARSE_VALUES = 200_000;

const strict = new TextDecoder("utf-8", { fatal: true });
/** Like the other, it drops a byte order mark, as clients do. */
const lenient = new TextDecoder();

export function decodeUtf8(bytes: Buffer): string {
  try {
    return strict.decode(bytes);
  } catch {
    throw new InvalidInput("the body is not valid UTF-8");
  }
}

/** A server's bytes, as its client will read them. */
export const asText = (content: Buffer | string): string =>
  typeof content === "string" ? content : lenient.decode(content);

/** Throws `InvalidInput`. */
export const parseBody = (body: { request: Buffer } | { result: Buffer | string }): { value: Json } => ({
  value: parseJson("request" in body ? decodeUtf8(body.request) : asText(body.result)),
});

/** For a request that the main thread needs whole. `value` is absent if it is dense. Throws `InvalidInput`. */
export function parseSparse(bytes: Buffer): { value?: Json; values: number } {
  let values = 0;
  try {
    const value = parseJson(decodeUtf8(bytes), (counted) => {
      values = counted;
      if (values > MAX_SPARSE_VALUES) throw new RangeError("the JSON is dense");
    });
    return { value, values };
  } catch (error) {
    if (values > MAX_SPARSE_VALUES) return { values };
    throw error;
  }
}
