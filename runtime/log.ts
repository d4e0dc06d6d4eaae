import { type Logger, pino } from "pino";
import type { Json } from "#core/contract/json.ts";
import { redactJson } from "#core/detect/redact.ts";

export type Log = Logger;

/** JSON lines on standard output. Every line is redacted as it leaves, so no call site can forget to. */
export function createLog(name: string, level = "info"): Log {
  return pino({
    name,
    level,
    base: {},
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: pino.stdSerializers.err, error: pino.stdSerializers.err },
    hooks: { streamWrite: (line) => `${JSON.stringify(redactJson(JSON.parse(line) as Json).value)}\n` },
  });
}
