import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";

/** RE2 runs in time linear in the text, so no pattern and no argument can stall the sidecar. */
export type Pattern = Pick<RE2JS, "test" | "testExact">;

const compiled = new LRUCache<string, Pattern>({ max: 2000 });

export function compilePattern(source: string): Pattern {
  try {
    const pattern = compiled.get(source) ?? RE2JS.compile(source);
    compiled.set(source, pattern);
    return pattern;
  } catch (error) {
    throw new InvalidInput(`bad RE2 pattern: ${errorMessage(error).replace("error parsing regexp: ", "")}`);
  }
}
