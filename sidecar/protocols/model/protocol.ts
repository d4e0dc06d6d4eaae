import type { JsonObject } from "#core/contract/json.ts";
import type { AgentRequest } from "../agent-request.ts";
import { DIALECTS } from "./apis/index.ts";
import { type CodecPorts, ModelCodec } from "./codec.ts";
import { HistoryScreen } from "./history.ts";
import { readRequest } from "./inference.ts";
import { InterruptedAnswers } from "./interrupted.ts";

const STORED_RESPONSE = /\/responses\/resp_\w+$/;

/** Requests to models. The tool calls in their responses are judged, since many tools never touch the network. */
export class ModelProtocol {
  readonly #ports: CodecPorts;

  constructor(ports: Omit<CodecPorts, "history" | "interrupted">) {
    this.#ports = { ...ports, history: new HistoryScreen(), interrupted: new InterruptedAnswers() };
  }

  /** Absent if the request does not have the form of a model's. */
  async codecFor(request: AgentRequest, isModelEndpoint: boolean): Promise<ModelCodec | undefined> {
    const { method, url, headers } = request.exchange;
    const dialects = DIALECTS.filter(({ path }) => path.test(url.pathname));
    const [dialect] = dialects;
    if (!dialect) return undefined;
    const codec = (body: Promise<JsonObject>, chosen = dialect) => new ModelCodec(request, chosen, body, this.#ports);
    if (method === "GET") return STORED_RESPONSE.test(url.pathname) ? codec(Promise.resolve({})) : undefined;
    const isJson = headers["content-type"]?.includes("json");
    if (method !== "POST" || !(isJson || (isModelEndpoint && dialect.takesAnyContentType))) return undefined;

    const body = readRequest(request);
    // One that cannot be read is a model's too, or its response would pass unjudged.
    const chosen = await body.then(
      (sent) => dialects.find((one) => one.isRequest(sent, url)),
      () => (isModelEndpoint && isJson ? dialect : undefined),
    );
    return chosen && codec(body, chosen);
  }
}
