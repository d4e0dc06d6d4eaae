import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Permit } from "../../gate/permit.ts";
import type { Adapter, Stages } from "../adapter.ts";
import { decodeUtf8, MAX_MESSAGE_BYTES, type RequestBody } from "../body.ts";
import { contentCoding, decompress } from "../http/codings.ts";
import type { Doorway } from "../http/doorway.ts";
import { relayResult } from "../http/result.ts";
import { anthropic } from "./anthropic.ts";
import { type Dialect, objectsIn, type Slot } from "./dialect.ts";
import { gemini } from "./gemini.ts";
import { HistoryScreen, type Screening } from "./history.ts";
import { hostedProposal } from "./hosted.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiResponses } from "./openai-responses.ts";
import type { Proposals, Turn } from "./proposals.ts";
import { relayAnswer } from "./response.ts";

const DIALECTS = [openAiChat, openAiResponses, anthropic, gemini];
const STORED_RESPONSE = /\/responses\/resp_\w+$/;
const MAX_GOAL = 2000;

/** All that is kept of a request while its model thinks. The parsed history, several times its size, is not. */
interface Admitted {
  permit: Permit;
  headers: Exchange["headers"];
  body?: Buffer;
  turn: Turn;
  asStream: boolean;
}

const dialectOf = ({ url }: Exchange): Dialect | undefined => DIALECTS.find(({ path }) => path.test(url.pathname));

/** Requests to models. The tool calls in their responses are judged, since many tools never touch the network. */
export class ModelAdapter implements Adapter {
  readonly #stages: Stages;
  readonly #doorway: Doorway;
  readonly #proposals: Proposals;
  readonly #history = new HistoryScreen();
  readonly #requests = new WeakMap<RequestBody, Promise<JsonObject>>();

  constructor(stages: Stages, doorway: Doorway, proposals: Proposals) {
    this.#stages = stages;
    this.#doorway = doorway;
    this.#proposals = proposals;
  }

  async claims(exchange: Exchange, body: RequestBody): Promise<boolean> {
    const { method, url, headers, upgrade } = exchange;
    const dialect = upgrade ? undefined : dialectOf(exchange);
    if (!dialect || method !== "POST")
      return Boolean(dialect) && method === "GET" && STORED_RESPONSE.test(url.pathname);
    if (!headers["content-type"]?.includes("json")) return false;
    // Other APIs have `/messages` too. One that cannot be read is claimed, or its response would pass unjudged.
    const isModels = (request: JsonObject) =>
      dialect.history.some((field) => field in request) &&
      ("model" in request || !/\/(messages|responses)$/.test(url.pathname));
    return this.#read(exchange, body).then(isModels, () => true);
  }

  async serve(exchange: Exchange, body: RequestBody): Promise<void> {
    const dialect = dialectOf(exchange) as Dialect;
    const admitted = await this.#admit(exchange, body, dialect);
    const outcome = "permit" in admitted ? await this.#converse(exchange, dialect, admitted) : admitted;
    if (outcome) this.refuse(exchange, outcome);
  }

  refuse(exchange: Exchange, outcome: Outcome): void {
    this.#doorway.refuse(exchange, outcome);
  }

  async #admit(exchange: Exchange, body: RequestBody, dialect: Dialect): Promise<Admitted | Outcome> {
    const { gate } = this.#stages;
    const { method, url, signal } = exchange;
    const request = method === "POST" ? await this.#read(exchange, body) : {};
    this.#requests.delete(body);
    const policies = gate.policies;
    const restored = this.#proposals.reconcile(dialect.calls(request), dialect.results(request));
    const screening = policies
      ? this.#history.screen(request, dialect.results(request), policies.ruleset, policies.enforcing)
      : { fresh: [], removed: [] };
    const context = {
      session: exchange.headers["x-cb4a-session"] ?? sessionOf(request, dialect),
      goal: exchange.headers["x-cb4a-goal"],
    };
    gate.hearGoal(dialect.goal(request)?.slice(0, MAX_GOAL));

    const propose = (binding?: JsonObject) => ({
      ...this.#proposalOf(exchange, request, dialect, screening, binding),
      ...context,
    });
    // Hashing megabytes is left for the rare request that needs an approval.
    const reread = async () => propose({ sha256: sha256(stringifyJson(request)) });
    const { permit, outcome } = await gate.admit(propose(), { signal, reread });
    if (!permit) return outcome;
    this.#history.sent(screening);
    if (screening.removed.length > 0) permit.report([...new Set(screening.removed)].join("; "));

    const rewritten = restored || screening.removed.length > 0;
    const { "content-encoding": coding, "content-length": _, ...plain } = exchange.headers;
    return {
      permit,
      headers: { ...plain, ...(coding && !rewritten && { "content-encoding": coding }), "accept-encoding": "identity" },
      body: rewritten ? Buffer.from(stringifyJson(request)) : method === "POST" ? await body.bytes() : undefined,
      turn: { ...context, offered: dialect.offered(request), ruleset: policies?.ruleset, signal, settled: new Map() },
      asStream:
        request.stream === true || url.searchParams.get("stream") === "true" || url.searchParams.get("alt") === "sse",
    };
  }

  async #converse(exchange: Exchange, dialect: Dialect, admitted: Admitted): Promise<Outcome | undefined> {
    const { permit, headers, body, turn, asStream } = admitted;
    const { upstream, outcome } = await this.#stages.executor.forward(permit, { ...exchange, headers, body });
    if (!upstream) return outcome;
    if (upstream.status >= 300) return relayResult(exchange, upstream, permit);
    const settle = (slots: Slot[]) => this.#proposals.settle(slots, turn);
    return relayAnswer(upstream, { exchange, permit, dialect, asStream, settle });
  }

  #proposalOf(
    exchange: Exchange,
    request: JsonObject,
    dialect: Dialect,
    { fresh }: Screening,
    binding?: JsonObject,
  ): Proposal {
    const summary =
      exchange.method === "POST" ? { body: { model: request.model ?? null, ...binding } } : ({} as JsonObject);
    const inference = this.#doorway.propose(exchange, { arguments: summary, attachments: fresh });
    const hosted = dialect.hosted(request).map((tool) => hostedProposal(tool, inference));
    return hosted.length > 0 ? { ...inference, parts: [inference, ...hosted] } : inference;
  }

  #read({ headers }: Exchange, body: RequestBody): Promise<JsonObject> {
    const reading = this.#requests.get(body) ?? requestOf(body, contentCoding(headers["content-encoding"]));
    this.#requests.set(body, reading);
    return reading;
  }
}

async function requestOf(body: RequestBody, coding: string): Promise<JsonObject> {
  const plain = await decompress(await body.bytes(), coding, MAX_MESSAGE_BYTES, body);
  if (!plain) throw new InvalidInput(`the body is compressed with ${coding}, and cannot be expanded within the limit`);
  const value = parseJson(decodeUtf8(plain));
  return isJsonObject(value) ? value : {};
}

/** A conversation is known by its first words, which every later request repeats. */
function sessionOf(request: JsonObject, { history: [field = ""] }: Dialect): string | undefined {
  const first = objectsIn(request[field]).find(({ role }) => role === "user");
  const content = first?.content ?? first?.parts;
  const text =
    typeof content === "string"
      ? content
      : objectsIn(content)
          .map((part) => part.text)
          .join("");
  return text ? sha256(text).slice(0, 12) : undefined;
}
