import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { httpProposal } from "#core/effect/http/http.ts";
import type { Call, PreviewMeans } from "../../pipeline/codec.ts";
import { discard } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { readUpTo } from "../body.ts";

/** Redacting and comparing more would hold up the pod's other calls. */
const MAX_ANSWER_BYTES = 512 * 1024;

export interface ApiAnswer {
  status: number;
  object: JsonObject;
}

/** `path` includes the query. Throws unless the server answers with an object. */
export type ApiCall = (method: string, path: string, body?: { type: string; bytes: Buffer }) => Promise<ApiAnswer>;

/** Calls the server that the agent's request goes to, with that request's headers, and so with no other rights. */
export function callsAsAgent(request: AgentRequest, { submit, signal }: PreviewMeans): ApiCall {
  const kept = Object.entries(request.exchange.headers).filter(([name]) => !name.startsWith("content-"));
  return async (method, path, body) => {
    const url = new URL(request.exchange.url.origin + path);
    const headers = {
      ...Object.fromEntries(kept),
      ...(body && { "content-type": body.type, "content-length": String(body.bytes.length) }),
      accept: "application/json",
      "accept-encoding": "identity",
    };
    const call: Call = {
      proposal: httpProposal({ method, url: url.href, headers, body: body?.bytes, apiServer: true }),
      request: { ...request.outgoing({ headers, body: body?.bytes }), method, url, path },
    };
    let answer: ApiAnswer | undefined;
    let failure = `the API server's answer is not an object of at most ${MAX_ANSWER_BYTES} bytes`;
    await submit({
      signal,
      decode: async () => call,
      undecoded: () => call,
      // The agent never sees the answer, so nothing of it is remembered.
      async relay(reply) {
        const bytes = await readUpTo(reply.body, MAX_ANSWER_BYTES);
        if (!bytes) return discard(reply);
        const object = parseJson(bytes.toString());
        if (isJsonObject(object)) answer = { status: reply.status, object };
      },
      refuse({ reason }) {
        failure = `its ${method} request was stopped (${reason})`;
      },
    });
    if (!answer) throw new Error(failure);
    return answer;
  };
}
