import { InvalidInput } from "#core/contract/errors.ts";
import { canonicalJson, isJsonObject, type JsonObject, textFields } from "#core/contract/json.ts";
import type { Proposal, ToolDefinition } from "#core/contract/proposal.ts";
import { hostName } from "../../capture/target.ts";
import { isHousekeeping, type Message } from "./messages.ts";
import { unmirroredParams } from "./mirrors.ts";

/** What an honest retry may change in `_meta`. The rest may mean something to the server, so the digest binds it. */
const VOLATILE_META =
  /^(progressToken$|traceparent$|tracestate$|baggage$|io\.modelcontextprotocol\/)|(tool_?use|call|request|turn)_?id$/i;

const CALL_FIELDS = new Set(["name", "arguments", "_meta", "task", "requestState", "inputResponses"]);

export interface Addressing {
  /** The server's lasting URL. On the legacy transport that is the stream's, since the other changes with each session. */
  server: URL;
  headers: Record<string, string>;
}

export function housekeepingProposal({ server, headers }: Addressing, name: string, args: JsonObject = {}): Proposal {
  const host = hostName(server);
  const tool = { server: host, name };
  return { protocol: "mcp", tool, destination: server.href, host, arguments: args, headers, housekeeping: true };
}

export function toolNameOf({ method, params }: Message): string | undefined {
  if (method !== "tools/call") return undefined;
  if (typeof params?.name !== "string") throw new InvalidInput("params.name: expected the name of a tool");
  return params.name;
}

export function messageProposal(to: Addressing, message: Message, definition?: ToolDefinition): Proposal {
  const { method = "response", params, result, error } = message;
  const name = toolNameOf(message);
  if (name === undefined) {
    const carried = params ?? { result: result ?? error ?? null };
    return { ...housekeepingProposal(to, method, carried), housekeeping: isHousekeeping(message) };
  }

  const { arguments: given, _meta, inputResponses = null } = params ?? {};
  const args = given ?? {};
  const stranger = Object.keys(params ?? {}).find((field) => !CALL_FIELDS.has(field));
  if (stranger !== undefined) throw new InvalidInput(`params.${stranger}: unknown field`);
  if (!isJsonObject(args)) throw new InvalidInput("params.arguments: expected an object");

  const { description, inputSchema, annotations } = definition ?? {};
  const meta = isJsonObject(_meta) ? Object.entries(_meta).filter(([key]) => !VOLATILE_META.test(key)) : [];
  const alsoBound = [...meta, ...unmirroredParams(to.headers, inputSchema, args)];
  const host = hostName(to.server);
  return {
    protocol: "mcp",
    tool: { server: host, name, description, inputSchema, annotations },
    destination: to.server.href,
    host,
    arguments: args,
    headers: alsoBound.length > 0 ? { ...to.headers, _meta: canonicalJson(Object.fromEntries(alsoBound)) } : to.headers,
    attachments: textFields({ _meta: _meta ?? null, inputResponses }),
  };
}

export function batchProposal(to: Addressing, parts: Proposal[]): Proposal {
  const housekeeping = parts.every((part) => part.housekeeping);
  return { ...housekeepingProposal(to, "batch"), housekeeping, parts };
}
