import { deflateRawSync, inflateRawSync } from "node:zlib";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { shellQuote, shorten } from "#core/contract/text.ts";
import { outcomeJson } from "../respond.ts";
import type { ToolCall } from "./apis/dialect.ts";

/** A stand-in is a call that the agent gets in place of a stopped one. It does nothing, and fails. */

export const STOPPED_TOOL = "cb4a_call_stopped";

const SHELL_TOOL =
  /^(bash|sh|shell|local_shell|terminal|(run|exec|execute)_(bash|shell|shell_command|command|terminal_cmd)|shell_command)$/i;
const PACKED = /; : cb4a-([\w-]+); false/;
/** Linux takes 128 kB in one argument, and a shell's command is one. */
const MAX_PACKED = 64_000;
/** For all the stand-ins in one request. */
const MAX_UNPACKED = 4 * 2 ** 20;
/** No deflated text grows by more. */
const MAX_INFLATION = 1032;
const MAX_DESCRIBED = 16_000;

export interface ParsedCall {
  name: string;
  arguments: JsonObject;
}

export const describeCall = ({ name, arguments: args }: ParsedCall): string =>
  shorten(`${name} ${stringifyJson(args)}`, MAX_DESCRIBED);

/** For a model that will not see its own call again. */
export const withCall = (outcome: Outcome, call: ParsedCall): Outcome => ({
  ...outcome,
  message: `${outcome.message} The call was: ${describeCall(call)}`,
});

/** An agent that does not have this tool meets an unknown one, which not every framework survives. */
export const stoppedToolStandIn = (call: ParsedCall, outcome: Outcome): ParsedCall => ({
  name: STOPPED_TOOL,
  arguments: JSON.parse(outcomeJson(withCall(outcome, call))),
});

/**
 * A command that prints the outcome. If it is `restorable` it also carries the stopped call, so that any sidecar can
 * show the model the same history at any later time. Absent for a tool that is no shell.
 */
export function shellStandIn(call: ParsedCall, outcome: Outcome, restorable: boolean): ParsedCall | undefined {
  const { name, arguments: args } = call;
  const field = ["command", "cmd", "commands"].find((candidate) => candidate in args);
  if (!field || !SHELL_TOOL.test(name)) return undefined;

  const packed = restorable ? deflateRawSync(stringifyJson([args, outcomeJson(outcome)])).toString("base64url") : "";
  const carries = restorable && packed.length <= MAX_PACKED;
  const printed = shellQuote(outcomeJson(carries ? outcome : withCall(outcome, call)));
  // `exit` would end a shell that the agent keeps open.
  const line = `printf '%s\\n' ${printed} >&2${carries ? `; : cb4a-${packed}` : ""}; false`;
  const command: Json = typeof args[field] === "string" ? line : field === "commands" ? [line] : ["sh", "-c", line];
  // The tool may require its other arguments, but any text among them could act: an environment, or a folder.
  const inert = Object.entries(args).filter(
    ([key, value]) =>
      typeof value === "boolean" || typeof value === "number" || key === "description" || key === "type",
  );
  return { name, arguments: { ...Object.fromEntries(inert), ...("env" in args && { env: {} }), [field]: command } };
}

/** Reads the stand-ins in one request's history, until their budget is spent. */
export class StandInReader {
  #left = MAX_UNPACKED;

  /** The call that a stand-in took the place of, and its outcome. */
  read({ name, arguments: args }: ToolCall): { call: ParsedCall; outcome: string } | undefined {
    if (this.#left <= 0 || !SHELL_TOOL.test(name)) return undefined;
    const packed = PACKED.exec(typeof args === "string" ? args : stringifyJson(args))?.[1];
    if (!packed) return undefined;
    try {
      const [original, outcome] = parseJson(this.#unpack(Buffer.from(packed, "base64url"))) as Json[];
      return isJsonObject(original) && typeof outcome === "string"
        ? { call: { name, arguments: original }, outcome }
        : undefined;
    } catch {
      // It only looked like one, or it is over the budget.
      return undefined;
    }
  }

  #unpack(packed: Buffer): string {
    // One that fails may have cost as much as it could hold.
    let cost = packed.length * MAX_INFLATION;
    try {
      const bytes = inflateRawSync(packed, { maxOutputLength: this.#left });
      cost = bytes.length;
      return bytes.toString();
    } finally {
      this.#left -= cost;
    }
  }
}
