import { isJsonObject, type Json, type JsonObject, textFields } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { isChangingVerb, splitWords, wordSet } from "../tool/verbs.ts";
import type { EffectDraft, HttpCall } from "./call.ts";
import { hasTooManyValues, readContent } from "./content.ts";
import { GRAPHQL_SEGMENT } from "./conventions.ts";
import { memberAt } from "./fields.ts";
import { graphqlRequestEffects } from "./graphql.ts";
import { changeCalled, namesRead, procedureEffect } from "./naming.ts";
import { STATEMENT, statementEffects } from "./posted-reads.ts";
import { builtInRouteEffects } from "./routes.ts";
import { subprotocols } from "./socket-kind.ts";

/** What a frame with a payload is. The last three only keep the socket going, or end it. */
export type FrameKind = "text" | "binary" | "ping" | "pong" | "close";

/** Fields whose value is a procedure to be called, so that a name which is not known to read counts as a change. */
const PROCEDURE_FIELDS = wordSet("method cmd command");
/** Fields whose value may be a procedure, or only a kind of message, so that it takes a verb to count as a change. */
const KIND_FIELDS = wordSet("type action op operation event target");
const STATEMENT_FIELDS = wordSet("sql query statement stmt");
/** The last word of a message that only keeps a session going, as in `eth_subscribe` and `phx_join`. */
const UPKEEP = wordSet(`subscribe unsubscribe sub unsub listen unlisten ping pong heartbeat keepalive ka ack hello init
  auth authenticate connect disconnect join leave`);
/** How the two GraphQL subprotocols begin and end an operation. */
const GRAPHQL_START = wordSet("subscribe start");
const GRAPHQL_END = wordSet("complete stop connection_terminate");
/** Socket.IO puts a packet's type, namespace and number before its JSON, and SignalR ends each record with a separator. */
const SOCKET_IO_HEAD = /^4\d(\d+-)?(\/[^,]*,)?\d*(?=[[{])/;
const RECORD_SEPARATOR = "\x1e";
const NAME = /^[\w.:/$-]{1,100}$/;
/** A STOMP frame's first line. */
const COMMAND_LINE = /^([A-Z]{3,12})\r?\n/;
/** The first bytes of SSH, TLS, VNC and HTTP. */
const TUNNEL_OPENINGS = ["SSH-2.0-", "\x16\x03\x01", "\x16\x03\x03", "RFB 003.", "PRI * HTTP/2"];
const REQUEST_LINE = /^[A-Z]{3,7} \S+ HTTP\/1\.[01]\r\n/;
const MAX_RECORDS = 1000;
/** Stands for JSON that is too large to take apart, in which padding could hide an act. */
const TOO_DENSE = Symbol("too dense");
const OPENING_BYTES = 2048;

export const NAMES_NO_ACT =
  "the message was scanned, and names no act that CB4A knows. The server may do more with it than its tier says";
const UNNAMED: EffectDraft = {
  class: "write",
  operation: "message",
  decidedBy: NAMES_NO_ACT,
};
const UNPARSED: EffectDraft = { class: "unknown", operation: "message with too many values to read" };
const KEEPS_SESSION: EffectDraft = { class: "read", operation: "session upkeep", decidedBy: "the message's kind" };

/** A message is judged as a POST of its content to the socket's address. Throws `InvalidInput`. */
export function messageProposal(handshake: Proposal, frame: FrameKind, data: Buffer): Proposal {
  const content = readContent(data);
  const { body } = content.arguments;
  // The number of a request changes when it is repeated. It is scanned, but an approval does not bind it.
  const { id = null, ...unnumbered } = isNumbered(body) ? body : {};
  const opening = data.toString("latin1", 0, OPENING_BYTES);
  const isTunnel = TUNNEL_OPENINGS.some((bytes) => opening.startsWith(bytes)) || REQUEST_LINE.test(opening);
  return {
    ...handshake,
    tool: { ...handshake.tool, name: "message" },
    arguments: {
      ...handshake.arguments,
      ...content.arguments,
      ...(isNumbered(body) && { body: unnumbered }),
      ...(isTunnel && { tunnel: true }),
      method: "POST",
      frame,
    },
    attachments: [...content.attachments, ...textFields({ id })],
  };
}

export const isGraphqlStart = (message: JsonObject): boolean =>
  GRAPHQL_START.has(String(message.type)) && isJsonObject(message.payload);

const isNumbered = (body: Json | undefined): body is JsonObject =>
  isJsonObject(body) && (body.jsonrpc === "2.0" || isGraphqlStart(body)) && "id" in body;

/** What one message of a socket does. Its address and headers were scanned with the handshake. */
export function messageEffects(call: HttpCall): EffectDraft[] {
  const { url, path, arguments: args, body = null, proposal } = call;
  const payload = [...textFields({ frame: args.frame ?? null, body }), ...(proposal.attachments ?? [])];
  const isControl = args.frame !== "text" && args.frame !== "binary";
  const drafts = isControl
    ? [KEEPS_SESSION]
    : builtInRouteEffects(
        call,
        () => [changeCalled("message")],
        () => acts(call),
      );
  const carrier = drafts.find((draft) => draft.class !== "read") ?? drafts[0];
  return drafts.map((draft) => ({
    target: url.host + path,
    summary: `${draft.operation ?? "message"} on the socket to ${url.host}${path}`,
    ...draft,
    payload: draft === carrier ? payload : [],
  }));
}

function acts(call: HttpCall): EffectDraft[] {
  if (call.arguments.tunnel) return [{ class: "unknown", operation: "tunnel", decidedBy: "the message's first bytes" }];
  const drafts = records(call).flatMap((record) => {
    if (record === TOO_DENSE) return [UNPARSED];
    const named = recordActs(call, record);
    return named.length > 0 ? named : [UNNAMED];
  });
  return drafts.length > 0 ? [...new Set(drafts)] : [UNNAMED];
}

/** The objects in a message, out of the envelopes that common libraries put round them. */
function records({ body, proposal }: HttpCall): (Json | typeof TOO_DENSE)[] {
  const text = typeof body === "string" ? body : proposal.attachments?.find(({ path }) => path === "body")?.text;
  if (text === undefined) return unwrap(body);
  const command = COMMAND_LINE.exec(text)?.[1];
  if (command) return [{ type: command }];
  const pieces = text.replace(SOCKET_IO_HEAD, "").split(RECORD_SEPARATOR).filter(Boolean);
  if (pieces.length > MAX_RECORDS) return [TOO_DENSE];
  return pieces.flatMap((piece): (Json | typeof TOO_DENSE)[] => {
    const value = jsonIn(piece);
    return value === undefined && /^\s*[[{]/.test(piece) && hasTooManyValues(Buffer.from(piece))
      ? [TOO_DENSE]
      : unwrap(value);
  });
}

/** An array is a batch of objects, or an event of Socket.IO or Phoenix, whose name is among its first strings. */
function unwrap(value: Json | undefined): Json[] {
  if (!Array.isArray(value)) return [value ?? null];
  if (value.every(isJsonObject)) return value;
  return [{ event: (value.length === 5 && isJsonObject(value[4]) ? value[3] : undefined) ?? value[0] ?? null }];
}

const jsonIn = (text: string): Json | undefined => readContent(Buffer.from(text)).arguments.body;

function recordActs(call: HttpCall, record: Json): EffectDraft[] {
  if (!isJsonObject(record)) return [];
  const speaksGraphql = [...subprotocols(call.headers), ...call.segments].some(
    (name) => name.startsWith("graphql") || GRAPHQL_SEGMENT.test(name),
  );
  // Go's decoder takes `Method` for `method`.
  const fields = Object.entries(record).map(([name, value]) => ({ name: name.toLowerCase(), value }));
  const payloads = fields.filter(({ name }) => name === "payload").map(({ value }) => value);
  return fields.flatMap(({ name, value }) => {
    if (typeof value !== "string") return [];
    if (name === "type" && speaksGraphql && GRAPHQL_END.has(value)) return [KEEPS_SESSION];
    const starts = name === "type" && GRAPHQL_START.has(value);
    const graphql = starts ? payloads.flatMap((payload) => graphqlActs(call, payload, speaksGraphql)) : [];
    return graphql.length > 0 ? graphql : fieldActs(call, name, value);
  });
}

/** Any socket may have a `subscribe` with a `query`, so what is not GraphQL is unreadable only where GraphQL is spoken. */
function graphqlActs(call: HttpCall, payload: Json, speaksGraphql: boolean): EffectDraft[] {
  // AppSync wraps the request once more, as text.
  const data = memberAt(payload, "query") === undefined ? memberAt(payload, "data") : undefined;
  const drafts = graphqlRequestEffects(call, typeof data === "string" ? (jsonIn(data) ?? null) : payload);
  return speaksGraphql ? drafts : drafts.filter((draft) => draft.class !== "unknown");
}

function fieldActs(call: HttpCall, field: string, value: string): EffectDraft[] {
  if (STATEMENT_FIELDS.has(field)) return STATEMENT.test(value) ? statementEffects(call, [value]) : [];
  if (!PROCEDURE_FIELDS.has(field) && !KIND_FIELDS.has(field)) return [];
  const name = value.slice(0, 100);
  // A line of words is a command, however it begins or ends.
  if (PROCEDURE_FIELDS.has(field) && !NAME.test(value)) return [changeCalled(name)];
  const words = splitWords(name);
  const changes = words.some((word) => isChangingVerb(word) && !UPKEEP.has(word));
  if (!changes && [words[0], words.at(-1)].some((word = "") => UPKEEP.has(word))) return [KEEPS_SESSION];
  return changes || namesRead(name) || PROCEDURE_FIELDS.has(field) ? [procedureEffect(name)] : [];
}
