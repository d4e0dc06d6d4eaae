import { LRUCache } from "lru-cache";
import { sha256 } from "#core/effect/http/content.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import type { Told } from "./notices.ts";
import type { StoppedCall } from "./proposed-calls.ts";
import { credentialDigest } from "./threads.ts";

const MAX_ANSWERS = 16;
const KEPT_MS = 300_000;

export interface InterruptedAnswer {
  reply: Reply;
  /** The request that it answers, where that is not the agent's own. */
  asked?: Buffer;
  wasTold: boolean;
  /** The calls in the turn's earlier answers. */
  answered: StoppedCall[];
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

async function requestKey({ exchange: { url, headers }, body }: AgentRequest): Promise<string> {
  return [url, headers["x-cb4a-session"], credentialDigest(headers), sha256(await body.bytes())].join(" ");
}
