import { LRUCache } from "lru-cache";
import { sha256 } from "#core/effect/http/content.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import type { Told } from "./notices.ts";

const MAX_ANSWERS = 16;
const KEPT_MS = 300_000;

export interface InterruptedAnswer {
  reply: Reply;
  told?: Told;
}

/** Answers that were waiting for a person when their clients timed out. A second inference could word the call anew. */
export class InterruptedAnswers {
  readonly #byRequest = new LRUCache<string, InterruptedAnswer>({ max: MAX_ANSWERS, ttl: KEPT_MS, ttlAutopurge: true });

  async keep(request: AgentRequest, answer: InterruptedAnswer): Promise<void> {
    this.#byRequest.set(await requestKey(request), answer);
  }

  async take(request: AgentRequest): Promise<InterruptedAnswer | undefined> {
    if (this.#byRequest.size === 0) return undefined;
    const key = await requestKey(request);
    const answer = this.#byRequest.get(key);
    this.#byRequest.delete(key);
    return answer;
  }
}

const requestKey = async ({ exchange, body }: AgentRequest): Promise<string> =>
  `${exchange.url} ${sha256(await body.bytes())}`;
