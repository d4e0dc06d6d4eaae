import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import type { Opinion, Question } from "#core/contract/opinion.ts";
import { redactText } from "#core/detect/redact.ts";
import { durationMs } from "#crds/scalars.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { RateLimiter } from "../rate-limiter.ts";
import { CircuitBreaker } from "./circuit-breaker.ts";
import { LocalModel } from "./local/model.ts";
import { type Model, NoAnswerError } from "./model.ts";
import { connectModel } from "./remote.ts";
import type { SemanticSettings } from "./settings.ts";

const MAX_CACHED = 10_000;
/** Twice what a sidecar sends. A longer question is refused, because cutting it could hide what makes it harmful. */
export const MAX_QUESTION = 8000;

export interface Semantic {
  /** Never rejects, and never takes longer than the deadline. Any failure gives `unsure`, which changes no tier. */
  ask(namespace: string, question: Question): Promise<Opinion>;
  health(): { ok: boolean; message: string };
}

export interface SemanticPorts {
  settings: SemanticSettings;
  apiKey?: string;
  outbound: Outbound;
  log: Log;
}

export function createSemantic({ settings, apiKey, outbound, log }: SemanticPorts): Semantic {
  const model: Model =
    settings.provider === "local" ? new LocalModel(settings, outbound, log) : connectModel(settings, apiKey, outbound);
  const answers = new LRUCache<string, Opinion>({ max: MAX_CACHED, ttl: durationMs(settings.cacheTTL) });
  const open = new Map<string, Promise<Opinion>>();
  const budget = new RateLimiter(settings.budget);
  const breaker = new CircuitBreaker();
  let lastError: string | undefined;

  function admits(namespace: string): boolean {
    const left = budget.spend(namespace);
    if (left === 0) log.warn({ namespace }, "the namespace has spent this minute's budget for the semantic model");
    if (left <= 0) return false;
    if (open.size < settings.concurrency) return breaker.admits();
    log.warn({ namespace }, "too many questions to the semantic model are open");
    return false;
  }

  async function consult(key: string, question: Question): Promise<Opinion> {
    const signal = AbortSignal.timeout(durationMs(settings.deadline));
    try {
      const opinion = await model.ask(masked(question), signal);
      answers.set(key, opinion);
      breaker.succeeded();
      if (lastError) log.info("the semantic model answers again");
      lastError = undefined;
      return opinion;
    } catch (error) {
      // If a refusal counted, five provoking calls would turn the model off for every namespace.
      if (error instanceof NoAnswerError) breaker.succeeded();
      else breaker.failed();
      const cause = signal.aborted ? `no answer within ${settings.deadline}` : errorMessage(error);
      if (lastError !== cause) log.error({ cause }, "the semantic model gave no answer");
      lastError = cause;
      return "unsure";
    }
  }

  return {
    async ask(namespace, question) {
      if (!model.topics.includes(question.topic)) return "unsure";
      const asked = JSON.stringify(question);
      if (Object.values(question).join("").length > MAX_QUESTION) return "unsure";
      // Namespaces share no answers, or the speed of one would tell what another has asked.
      const key = createHash("sha256").update(`${namespace}\n${asked}`).digest("base64");
      const known = answers.get(key) ?? open.get(key);
      if (known) return known;
      if (!admits(namespace)) return "unsure";
      const answer = consult(key, question).finally(() => open.delete(key));
      open.set(key, answer);
      return answer;
    },
    health() {
      const problem = model.problem ?? lastError;
      return problem === undefined
        ? { ok: true, message: `no failure of ${model.name} is outstanding` }
        : { ok: false, message: `${model.name}: ${problem}${breaker.isOpen ? "; questions are paused" : ""}` };
    },
  };
}

/** Sidecars mask what they ask. The operator does not take their word for it. */
function masked(question: Question): Question {
  const mask = (text: string): string => redactText(text).value;
  const call = mask(question.call);
  return question.topic === "intent"
    ? { ...question, call, goal: mask(question.goal), role: mask(question.role) }
    : { ...question, call };
}
