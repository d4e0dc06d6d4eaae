import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";
import type { Thread } from "../../large/thread.ts";
import type { Codec } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import type { Dialect } from "./apis/dialect.ts";
import { DIALECTS } from "./apis/index.ts";
import { asideCodec } from "./aside-codec.ts";
import { type CodecPorts, ModelCodec } from "./codec.ts";
import { HistoryScreen } from "./history.ts";
import { readRequest } from "./inference.ts";
import { InterruptedAnswers } from "./interrupted.ts";

type ModelRequestCodec = Codec & { protocol: EndpointProtocol };

/** Requests to models. The tool calls in their responses are judged, since many tools never touch the network. */
export class ModelProtocol {
  readonly #ports: CodecPorts;

  constructor(ports: Omit<CodecPorts, "history" | "interrupted"> & { thread: Thread }) {
    this.#ports = { ...ports, history: new HistoryScreen(ports.thread), interrupted: new InterruptedAnswers() };
  }

  /** Absent if the request does not have the form of a model's. */
  async codecFor(request: AgentRequest, isModelEndpoint: boolean): Promise<ModelRequestCodec | undefined> {
    const { method, url, headers } = request.exchange;
    const dialectsAt = (kind: "path" | "storedAnswer" | "asides"): Dialect[] =>
      DIALECTS.filter((dialect) => dialect[kind]?.test(url.pathname));
    if (method === "GET") {
      const [stored] = dialectsAt("storedAnswer");
      return stored && new ModelCodec(request, stored, Promise.resolve({}), this.#ports);
    }
    if (method !== "POST") return undefined;
    const isJson = headers["content-type"]?.includes("json");
    const [aside] = isModelEndpoint && isJson ? dialectsAt("asides") : [];
    if (aside) return asideCodec(request, aside, readRequest(request), this.#ports);

    const dialects = dialectsAt("path").filter((one) => isJson || (isModelEndpoint && one.takesAnyContentType));
    if (dialects.length === 0) return undefined;
    const body = readRequest(request);
    // One that cannot be read is a model's too, or its response would pass unjudged.
    const dialect = await body.then(
      (sent) => dialects.find((one) => one.isRequest(sent, url)),
      () => (isModelEndpoint && isJson ? dialects[0] : undefined),
    );
    return dialect && new ModelCodec(request, dialect, body, this.#ports);
  }
}
