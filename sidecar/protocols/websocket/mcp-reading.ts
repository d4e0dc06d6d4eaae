import { randomUUID } from "node:crypto";
import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Clock } from "#runtime/clock.ts";
import { deferred } from "#runtime/deferred.ts";
import type { Call, ReplyChecks } from "../../pipeline/codec.ts";
import type { ListTools } from "../mcp/catalog.ts";
import { LIST_TIMEOUT_MS, listRequest } from "../mcp/list-tools.ts";
import { type Message, readJson } from "../mcp/messages.ts";
import { housekeepingProposal } from "../mcp/proposals.ts";
import { type ResponseContext, screenMessages } from "../mcp/server-messages.ts";
import { Sessions } from "../mcp/sessions.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import { type Frame, textFrame } from "./frame.ts";
import { McpMessageCodec } from "./mcp-codec.ts";
import type { OpenSocket, Reading, SocketPorts } from "./open-socket.ts";
import { briefly } from "./outbox.ts";

/** The calls that may be open on one socket, whether they wait for a person or for the server. */
const MAX_OPEN = { count: 256, bytes: 2 * MAX_MESSAGE_BYTES };

/** MCP over a socket: one session, in which each message is a JSON-RPC message or a batch. */
export class McpReading implements Reading {
  readonly #socket: OpenSocket;
  readonly #clock: Clock;
  readonly #context: ResponseContext;
  readonly #open = { count: 0, bytes: 0 };
  /** The sidecar's own requests have ids that begin so, and the agent sees none of their answers, however late. */
  readonly #ownPrefix = `cb4a-${randomUUID()}-`;
  readonly #ownRequests = new Map<string, (answer?: JsonObject) => void>();

  constructor(socket: OpenSocket, { catalog, clock }: SocketPorts) {
    const { url: server, results } = socket.opening;
    this.#socket = socket;
    this.#clock = clock;
    this.#context = { server, session: "socket", results, catalog, sessions: new Sessions() };
  }

  /** Requests are independent of each other, so one that is held for a person does not hold up the next. */
  async outgoing(frame: Frame): Promise<void> {
    const open = this.#open;
    open.count++;
    open.bytes += frame.data.length;
    const codec = new McpMessageCodec(frame, this.#socket, {
      ...this.#context,
      hasRoom: open.count <= MAX_OPEN.count && open.bytes <= MAX_OPEN.bytes,
      lister: (call) => this.#lister(call),
    });
    const over = this.#socket.opening.submit(codec).then(() => {
      codec.close();
      open.count--;
      open.bytes -= frame.data.length;
    });
    await briefly(Promise.race([codec.written, over]), this.#clock);
  }

  async incoming(frame: Frame): Promise<Frame | undefined> {
    const text = frame.data.toString();
    if (this.#takeOwnAnswer(text)) return undefined;
    const screened = await screenMessages(text, this.#context);
    if (screened.dropped) this.#socket.note(`a message was withheld: ${screened.dropped.message}`);
    if (screened.text === undefined) return undefined;
    return screened.text === text ? frame : { ...frame, data: Buffer.from(screened.text) };
  }

  ended(): void {
    const { sessions, session } = this.#context;
    for (const pending of sessions.parkedIn(session)) pending.lose("the socket closed");
    for (const receive of this.#ownRequests.values()) receive();
  }

  #takeOwnAnswer(text: string): boolean {
    const answer = text.includes(this.#ownPrefix) ? readJson(text) : undefined;
    if (!isJsonObject(answer) || !String(answer.id).startsWith(this.#ownPrefix)) return false;
    this.#ownRequests.get(String(answer.id))?.(answer);
    return true;
  }

  /** Asks for the server's tools on the agent's own socket. The request is a call like any other. */
  #lister(call: Message): ListTools {
    const socket = this.#socket;
    const { url: server, proposal, submit } = socket.opening;
    return async (cursor) => {
      const id = this.#ownPrefix + randomUUID();
      const answer = deferred<JsonObject | undefined>();
      this.#ownRequests.set(id, answer.resolve);
      const timer = setTimeout(answer.resolve, LIST_TIMEOUT_MS);
      let results: ReplyChecks | undefined;
      let page: JsonObject | undefined;
      const learn = async (): Promise<void> => {
        const { result } = (await answer.promise) ?? {};
        page = isJsonObject(result) ? result : undefined;
        if (page) this.#context.catalog.learn(server, page, proposal.headers);
        results?.done({ said: page ? undefined : "failed" });
      };
      const listing: Call = {
        proposal: housekeepingProposal({ server, headers: proposal.headers }, "tools/list"),
        request: socket.request(textFrame(stringifyJson(listRequest(id, cursor, call))), learn),
        internal: true,
      };
      await submit({
        signal: socket.signal,
        decode: async () => listing,
        undecoded: () => listing,
        beforeSend(given) {
          results = given;
        },
        async relay() {},
        // The agent's call is then judged by what is known without the list.
        refuse() {},
      });
      clearTimeout(timer);
      this.#ownRequests.delete(id);
      return page;
    };
  }
}
