import { setImmediate as nextTurn } from "node:timers/promises";
import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { Policies } from "#core/policy/policies.ts";
import { LARGE_BYTES } from "../../large/parked.ts";
import { decodeUtf8 } from "../../large/parsing.ts";
import type { Call, ReplyChecks } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { contentCoding, decompress } from "../http/codings.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import type { Dialect } from "./apis/dialect.ts";
import type { HistoryScreen, Screening } from "./history.ts";
import { hostedProposal } from "./hosted.ts";

export interface InferencePorts {
  policies(): Policies | undefined;
  history: HistoryScreen;
}

/** The API that a request is in, and the conversation that it belongs to. */
interface Reading {
  dialect: Dialect;
  session?: string;
}

/** A request is held as its bytes, and parsed at up to two bytes a character. */
const PARSED_WEIGHT = 3;
/** What a parsed value takes beside its text, with the note of where it stands. */
const VALUE_BYTES = 100;
/** Most of a history is known, so only its parsing takes time: some milliseconds for this much. */
const PARSED_HERE_BYTES = 16 * LARGE_BYTES;

export async function readRequest({ exchange, body }: AgentRequest): Promise<JsonObject> {
  body.weight = PARSED_WEIGHT;
  const coding = contentCoding(exchange.headers["content-encoding"]);
  const plain = await decompress(await body.bytes(), coding, MAX_MESSAGE_BYTES, body);
  if (!plain) throw new InvalidInput(`the body is compressed with ${coding}, and cannot be expanded within the limit`);
  const apart = plain.length > PARSED_HERE_BYTES ? await body.reading(body.thread.run("sparseJson", plain)) : undefined;
  // To take it from the worker was one long step, and to follow its conversation is another.
  // Sockets are read only between two turns.
  if (apart) await nextTurn().then(() => nextTurn());
  const charge = (values: number): void => body.keeps(2 * plain.length + values * VALUE_BYTES);
  if (apart) charge(apart.values);
  const value = apart?.value ?? parseJson(decodeUtf8(plain), charge);
  return isJsonObject(value) ? value : {};
}

/** One request that goes to a model. It keeps the text of the history, and not the parsed form, which is far larger. */
export class Inference {
  readonly #request: AgentRequest;
  readonly #history: HistoryScreen;
  readonly #session?: string;
  readonly #model: JsonObject["model"];
  readonly #hosted: ReturnType<Dialect["hosted"]>;
  readonly #screening: Screening;
  /** Absent where the agent's own bytes go. */
  readonly rewritten?: Buffer;

  /** Screens `sent` in place. It is `changed` if it already differs from what the agent sent. */
  static async of(
    request: AgentRequest,
    sent: JsonObject,
    changed: boolean,
    reading: Reading,
    ports: InferencePorts,
  ): Promise<Inference> {
    const { exchange, body } = request;
    const policies = ports.policies();
    const masks = policies?.enforcing === true && !isSigned(exchange.headers);
    const screening = policies
      ? await ports.history.screen(sent, reading.dialect.results(sent), policies, masks)
      : { fresh: [], removed: [] };
    const rewritten = changed || screening.removed.length > 0 ? await body.thread.run("serialize", sent) : undefined;
    body.keeps(screening.fresh.reduce((sum, { text }) => sum + 2 * text.length + VALUE_BYTES, rewritten?.length ?? 0));
    return new Inference(request, sent, { screening, rewritten }, reading, ports);
  }

  private constructor(
    request: AgentRequest,
    sent: JsonObject,
    screened: { screening: Screening; rewritten?: Buffer },
    { dialect, session }: Reading,
    ports: InferencePorts,
  ) {
    this.#screening = screened.screening;
    this.rewritten = screened.rewritten;
    this.#request = request;
    this.#history = ports.history;
    this.#session = session;
    this.#model = sent.model ?? null;
    this.#hosted = dialect.hosted(sent);
  }

  /** The request is shown by its model's name, and its new texts are scanned. */
  async call(): Promise<Call> {
    const { exchange, body: given } = this.#request;
    const body = this.rewritten ?? (exchange.method === "POST" ? await given.bytes() : undefined);
    const request = this.#request.outgoing({ headers: this.#headers(), body });
    // Hashing megabytes is left for the rare request that needs an approval.
    const reread = async () => ({ request, proposal: this.#proposal({ sha256: sha256(body ?? "") }) });
    return { request, proposal: this.#proposal({}), reread };
  }

  /** Call this once the model has had it. */
  sent(checks: ReplyChecks): void {
    const { removed } = this.#screening;
    this.#history.sent(this.#screening);
    checks.masked(this.#screening.masks ?? []);
    if (removed.length > 0) checks.note([...new Set(removed)].join("; "));
  }

  async parseAgain(): Promise<JsonObject> {
    return this.rewritten ? (parseJson(this.rewritten.toString()) as JsonObject) : readRequest(this.#request);
  }

  #headers(): Record<string, string> {
    const { headers } = this.#request.exchange;
    const { "content-encoding": _coding, "content-length": _length, ...plain } = headers;
    if (isSigned(headers) && headers.authorization?.includes("accept-encoding")) return headers;
    return { ...(this.rewritten ? plain : headers), "accept-encoding": "identity" };
  }

  #proposal(binding: JsonObject): Proposal {
    const args: JsonObject =
      this.#request.exchange.method === "POST" ? { body: { model: this.#model, ...binding } } : {};
    const inference = {
      ...this.#request.proposal({ arguments: args, attachments: this.#screening.fresh }),
      session: this.#session,
    };
    const tools = this.#hosted.map((tool) => hostedProposal(tool, inference));
    return tools.length > 0 ? { ...inference, parts: [inference, ...tools] } : inference;
  }
}
