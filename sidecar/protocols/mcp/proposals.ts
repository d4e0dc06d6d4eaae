import { InvalidInput } from "#core/contract/errors.ts";
import { canonicalJson, isJsonObject, type JsonObject, textFields } from "#core/contract/json.ts";
import type { Proposal, ToolDefinition } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { hostName } from "../../capture/target.ts";
import type { Call } from "../../pipeline/codec.ts";
import { answeredFields, isContinuation, onlyConfirms } from "./continuation.ts";
import { isHousekeeping, type Message } from "./messages.ts";
import { boundMeta } from "./meta.ts";
import { unmirroredParams } from "./mirrored-headers.ts";

const CALL_FIELDS = new Set(["name", "arguments", "_meta", "task"]);

export interface Addressing {
  server: URL;
  headers: Record<string, string>;
}

export function housekeepingProposal({ server, headers }: Addressing, name: string, args: JsonObject = {}): Proposal {
  const host = hostName(server);
  const tool = { server: host, name };
  return { protocol: "mcp", tool, destination: server.href, host, arguments: args, headers, housekeeping: true };
}

export function toolName({ method, params }: Message): string | undefined {
  if (method !== "tools/call") return undefined;
  if (typeof params?.name !== "string") throw new InvalidInput("params.name: expected the name of a tool");
  return params.name;
}

export interface DecodedMessage extends Pick<Call, "proposal" | "continues"> {
  message: Message;
  /** The proposal without what continues it, which is the same in each round. */
  call: Proposal;
}

export function decodeMessage(to: Addressing, message: Message, definition?: ToolDefinition): DecodedMessage {
  const { params, result, error } = message;
  const { requestState = null, inputResponses = null, ...own } = params ?? {};
  const name = toolName(message);
  const carried = params ? own : { result: result ?? error ?? null };
  const call = name === undefined ? otherProposal(to, message, carried) : toolProposal(to, name, own, definition);
  if (!params || !isContinuation(params)) return { message, call, proposal: call };

  // A continuation is a call of its own: its digest binds its state and its answers, and those are judged.
  const approved = call.arguments ?? {};
  const answered = answeredFields(inputResponses);
  const bound = { inputResponses, requestState: sha256(canonicalJson(requestState)), rest: call.headers._meta ?? null };
  const proposal: Proposal = {
    ...call,
    headers: { ...call.headers, _meta: canonicalJson(bound) },
    attachments: [...(call.attachments ?? []), ...textFields({ inputResponses })],
    otherReadings:
      Object.keys(answered).length > 0 ? [{ ...call, arguments: { ...approved, ...answered } }] : undefined,
  };
  const continues = { call, state: requestState, covered: onlyConfirms(inputResponses, approved) };
  return { message, call, proposal, continues };
}

/** Any message but a tool call. A policy can gate it too, so its repeat must be the same call. */
function otherProposal(to: Addressing, message: Message, { _meta, ...carried }: JsonObject): Proposal {
  const bound = boundMeta(_meta);
  const args = bound.length > 0 ? { ...carried, _meta: Object.fromEntries(bound) } : carried;
  return {
    ...housekeepingProposal(to, message.method ?? "response", args),
    housekeeping: isHousekeeping(message),
    attachments: textFields({ _meta: _meta ?? null }),
  };
}

export function toolProposal(to: Addressing, name: string, params: JsonObject, definition?: ToolDefinition): Proposal {
  const { arguments: given, _meta } = params;
  const args = given ?? {};
  const stranger = Object.keys(params).find((field) => !CALL_FIELDS.has(field));
  if (stranger !== undefined) throw new InvalidInput(`params.${stranger}: unknown field`);
  if (!isJsonObject(args)) throw new InvalidInput("params.arguments: expected an object");

  const { description, inputSchema, annotations } = definition ?? {};
  const alsoBound = [...boundMeta(_meta), ...unmirroredParams(to.headers, inputSchema, args)];
  const host = hostName(to.server);
  return {
    protocol: "mcp",
    tool: { server: host, name, description, inputSchema, annotations },
    destination: to.server.href,
    host,
    arguments: args,
    headers: alsoBound.length > 0 ? { ...to.headers, _meta: canonicalJson(Object.fromEntries(alsoBound)) } : to.headers,
    attachments: textFields({ _meta: _meta ?? null }),
  };
}

export function batchProposal(to: Addressing, messages: DecodedMessage[]): Proposal {
  const parts = messages.map(({ proposal }) => proposal);
  return { ...housekeepingProposal(to, "batch"), housekeeping: parts.every((part) => part.housekeeping), parts };
}
