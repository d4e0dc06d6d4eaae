import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { AgentRequest } from "../agent-request.ts";
import { decodeUtf8, MAX_MESSAGE_BYTES } from "../body.ts";
import { contentCoding, decompress } from "../http/codings.ts";
import { anthropic } from "./anthropic.ts";
import { ModelCodec, type ModelPorts } from "./codec.ts";
import { gemini } from "./gemini.ts";
import { HistoryScreen } from "./history.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiResponses } from "./openai-responses.ts";
import { type ProposalPorts, ProposedCalls } from "./proposals.ts";

const DIALECTS = [openAiChat, openAiResponses, anthropic, gemini];
const STORED_RESPONSE = /\/responses\/resp_\w+$/;

/** Requests to models. The tool calls in their responses are judged, since many tools never touch the network. */
export class ModelProtocol {
  readonly #ports: ModelPorts;

  constructor(ports: ProposalPorts & Pick<ModelPorts, "policies">) {
    this.#ports = { ...ports, proposals: new ProposedCalls(ports), history: new HistoryScreen() };
  }

  /** Absent if the request does not have the form of a model's. */
  async codecFor(request: AgentRequest, isModelEndpoint: boolean): Promise<ModelCodec | undefined> {
    const { method, url, headers } = request.exchange;
    const dialect = DIALECTS.find(({ path }) => path.test(url.pathname));
    if (!dialect) return undefined;
    const codec = (body: Promise<JsonObject>) => new ModelCodec(request, dialect, body, this.#ports);
    if (method === "GET") return STORED_RESPONSE.test(url.pathname) ? codec(Promise.resolve({})) : undefined;
    if (method !== "POST" || !headers["content-type"]?.includes("json")) return undefined;

    const body = readRequest(request);
    // Other APIs have `/messages` too.
    const asksModel = (sent: JsonObject): boolean =>
      dialect.history.some((field) => field in sent) &&
      ("model" in sent || !/\/(messages|responses)$/.test(url.pathname));
    // One that cannot be read is a model's too, or its response would pass unjudged.
    return (await body.then(asksModel, () => isModelEndpoint)) ? codec(body) : undefined;
  }
}

async function readRequest({ exchange, body }: AgentRequest): Promise<JsonObject> {
  const coding = contentCoding(exchange.headers["content-encoding"]);
  const plain = await decompress(await body.bytes(), coding, MAX_MESSAGE_BYTES, body);
  if (!plain) throw new InvalidInput(`the body is compressed with ${coding}, and cannot be expanded within the limit`);
  const value = parseJson(decodeUtf8(plain));
  return isJsonObject(value) ? value : {};
}
