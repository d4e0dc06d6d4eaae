import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Call, ReplyChecks } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { decodeUtf8, MAX_MESSAGE_BYTES } from "../body.ts";
import { contentCoding, decompress } from "../http/codings.ts";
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

export { isSigned };

export async function readRequest({ exchange, body }: AgentRequest): Promise<JsonObject> {
  const coding = contentCoding(exchange.headers["content-encoding"]);
  const plain = await decompress(await body.bytes(), coding, MAX_MESSAGE_BYTES, body);
  if (!plain) throw new InvalidInput(`the body is compressed with ${coding}, and cannot be expanded within the limit`);
  const value = parseJson(decodeUtf8(plain));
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
  constructor(request: AgentRequest, sent: JsonObject, changed: boolean, reading: Reading, ports: InferencePorts) {
    const { dialect, session } = reading;
    const policies = ports.policies();
    const masks = policies?.enforcing === true && !isSigned(request.exchange.headers);
    this.#screening = policies
      ? ports.history.screen(sent, dialect.results(sent), policies.ruleset, masks)
      : { fresh: [], removed: [] };
    this.rewritten = changed || this.#screening.removed.length > 0 ? Buffer.from(stringifyJson(sent)) : undefined;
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
