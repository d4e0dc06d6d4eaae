import { LRUCache } from "lru-cache";
import { isJsonObject } from "#core/contract/json.ts";
import { recently } from "#core/contract/memo.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseLeniently } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { classOfVerb, splitWords } from "#core/effect/tool/verbs.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { withHeader } from "../../execute/headers.ts";
import type { Permit } from "../../gate/permit.ts";
import type { Adapter, Stages } from "../adapter.ts";
import type { RequestBody } from "../body.ts";
import { respondJson } from "../respond.ts";
import { isEventStream } from "../sse.ts";
import type { Catalog } from "./catalog.ts";
import { Flight } from "./flight.ts";
import { Inbound } from "./inbound.ts";
import { toolLister } from "./list-tools.ts";
import { Listener, sessionKey } from "./listener.ts";
import { type Message, parseMessages, speaksMcp } from "./messages.ts";
import { checkMirrors } from "./mirrors.ts";
import { type Post, PostRelay, tell } from "./post.ts";
import { batchProposal, messageProposal, toolNameOf } from "./proposals.ts";
import { replyTo } from "./replies.ts";

/** MCP over Streamable HTTP (the 2025 revisions and 2026-07-28) and over the legacy HTTP+SSE transport. */
export class McpAdapter implements Adapter {
  readonly #stages: Stages;
  readonly #catalog: Catalog;
  readonly #inbound: Inbound;
  readonly #relay: PostRelay;
  readonly #listener: Listener;
  /** Sessions that servers have issued, so that a DELETE with a made-up session is not taken for housekeeping. */
  readonly #sessions = new LRUCache<string, true>({ max: 10_000 });

  constructor(stages: Stages, catalog: Catalog) {
    this.#catalog = catalog;
    this.#inbound = new Inbound(catalog);
    this.#stages = stages;
    this.#relay = new PostRelay(this.#inbound, stages.executor);
    this.#listener = new Listener(this.#inbound, stages);
  }

  async claims(exchange: Exchange, body: RequestBody): Promise<boolean> {
    const { method, headers, url, upgrade } = exchange;
    if (upgrade || headers["content-encoding"] || namesAChange(url.pathname)) return false;
    if (method === "GET") return isEventStream(headers.accept) && !hasBody(exchange);
    if (method === "DELETE") return this.#sessions.has(sessionOf(exchange)) && !hasBody(exchange);
    if (method !== "POST" || !headers["content-type"]?.includes("json")) return false;
    const announced =
      this.#listener.legacyStream(url) !== undefined ||
      "mcp-session-id" in headers ||
      "mcp-protocol-version" in headers;
    if (!announced && !(await body.whole())?.includes('"jsonrpc"')) return false;
    // What cannot be parsed is claimed too, so that its sender gets the error in a form that it reads.
    return body.json().then(speaksMcp, () => true);
  }

  async serve(exchange: Exchange, body: RequestBody): Promise<void> {
    if (exchange.method !== "POST") return this.#listener.serve(uncompressed(exchange), sessionOf(exchange));
    const value = await body.json();
    const legacy = this.#listener.legacyStream(exchange.url);
    const post = { exchange, messages: parseMessages(value), batch: Array.isArray(value), legacy };
    for (const message of post.messages) checkMirrors(exchange.headers, message);

    const { requestState = null, inputResponses } = post.messages[0]?.params ?? {};
    const { permit, outcome } = await this.#stages.gate.admit(await this.#propose(post, false), {
      signal: exchange.signal,
      reread: () => this.#propose(post, true),
      continuation: requestState !== null || inputResponses ? requestState : undefined,
    });
    return permit ? this.#forward(post, permit, await body.bytes()) : tell(post, outcome);
  }

  async refuse(exchange: Exchange, outcome: Outcome, body: RequestBody): Promise<void> {
    // A client waits for an answer with its own id, so even a request that is too ambiguous to judge gets one.
    const sent = await body
      .whole()
      .then((bytes) => parseLeniently(String(bytes)))
      .catch(() => undefined);
    const messages = [sent].flat().filter(isJsonObject) as Message[];
    const status = outcome.status === "unavailable" ? 503 : 400;
    if (messages.length === 0) return respondJson(exchange, status, replyTo({}, outcome));
    tell(
      { exchange, messages, batch: Array.isArray(sent), legacy: this.#listener.legacyStream(exchange.url) },
      outcome,
    );
  }

  async #propose({ exchange, messages, legacy }: Post, anew: boolean): Promise<Proposal> {
    const to = { server: legacy?.server ?? exchange.url, headers: exchange.headers };
    const proposalOf = async (message: Message): Promise<Proposal> => {
      const name = toolNameOf(message);
      if (name === undefined) return messageProposal(to, message);
      const list = toolLister(this.#stages, exchange, message, legacy);
      return messageProposal(to, message, await this.#catalog.definitionOf(to.server, name, list, anew));
    };
    if (messages.length === 1) return await proposalOf(messages[0] as Message);
    return batchProposal(to, await Promise.all(messages.map(proposalOf)));
  }

  async #forward(post: Post, permit: Permit, body: Buffer): Promise<void> {
    const { exchange, legacy } = post;
    const server = legacy?.server ?? exchange.url;
    const flight = new Flight(permit, post.messages, (tools) => this.#catalog.learn(server, tools));
    const session = sessionOf(exchange);
    // The answer may reach the stream before the POST has returned.
    if (legacy) this.#inbound.park(session, flight);
    const { upstream, outcome } = await this.#stages.executor.forward(permit, { ...uncompressed(exchange), body });
    if (!upstream) {
      this.#inbound.unpark(session, flight);
      return tell(post, outcome);
    }
    const issued = upstream.headers["mcp-session-id"];
    if (issued) this.#sessions.set(sessionKey(exchange.url, issued), true);
    await this.#relay.relay(post, { server, session, permit, flight }, upstream);
  }
}

const sessionOf = ({ url, headers }: Exchange): string => sessionKey(url, headers["mcp-session-id"]);

const hasBody = ({ headers }: Exchange): boolean =>
  "transfer-encoding" in headers || Number(headers["content-length"] ?? 0) > 0;

/** Results are scanned, so they are asked for plain. */
const uncompressed = (exchange: Exchange): Exchange => ({
  ...exchange,
  headers: withHeader(exchange.headers, "accept-encoding", "identity"),
});

/** A server that ignores the body would act on `POST /admin/shutdown` whatever harmless message it carried. */
const namesAChange = recently((pathname) => {
  const last = splitWords(pathname.split("/").findLast(Boolean) ?? "");
  return !last.includes("mcp") && last.some((word) => word !== "message" && (classOfVerb(word) ?? "read") !== "read");
});
