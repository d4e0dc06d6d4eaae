import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type { RawStmt } from "libpg-query";

/** A parse tree takes up to some hundred times the memory of its text. */
export const MAX_PARSED_LENGTH = 64 * 1024;

/** The package's WebAssembly module. Its wrapper can only be loaded asynchronously, and a decision does not wait. */
interface Parser {
  _malloc(bytes: number): number;
  _free(pointer: number): void;
  _wasm_parse_query_raw(query: number): number;
  _wasm_free_parse_result(result: number): void;
  stringToUTF8(text: string, pointer: number, bytes: number): void;
  UTF8ToString(pointer: number): string;
  getValue(pointer: number, type: "i32"): number;
}

const ERROR_OFFSET = 8;
/** Its scanner takes quadratic time over a run of operator characters: a minute for 64 kB of opening comments. */
const LONG_OPERATOR = /[-+*/<>=~!@#%^&|`?]{128}/;

let compiledWasm: WebAssembly.Module | undefined;
let parser: Parser | undefined;

function load(): Parser {
  const require = createRequire(import.meta.url);
  // On Node 24, optimising this module takes 550 MB, which is more than a sidecar has.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  compiledWasm ??= new WebAssembly.Module(readFileSync(require.resolve("libpg-query/wasm/libpg-query.wasm")));
  // Given a compiled module, the factory fills in this object before it returns.
  const instance: Record<string, unknown> = { compiledWasm };
  require("libpg-query/wasm/libpg-query.js")(instance).catch(() => {});
  if (!instance.readySync) throw new Error("PostgreSQL's parser did not start", { cause: instance.initError });
  return instance as unknown as Parser;
}

/** The statements as PostgreSQL's own parser sees them. Nothing where it refuses the text. */
export function parsePostgres(sql: string): RawStmt[] | undefined {
  if (sql.includes("\0") || !sql.isWellFormed() || LONG_OPERATOR.test(sql)) return undefined;
  parser ??= load();
  try {
    const bytes = Buffer.byteLength(sql) + 1;
    const query = parser._malloc(bytes);
    parser.stringToUTF8(sql, query, bytes);
    const result = parser._wasm_parse_query_raw(query);
    const failed = parser.getValue(result + ERROR_OFFSET, "i32") !== 0;
    const json = failed ? undefined : parser.UTF8ToString(parser.getValue(result, "i32"));
    parser._wasm_free_parse_result(result);
    parser._free(query);
    return json === undefined ? undefined : (JSON.parse(json).stmts ?? []);
  } catch {
    // A trap or a stack overflow leaves the instance corrupt, so the next query gets a new one.
    parser = undefined;
    return undefined;
  }
}
