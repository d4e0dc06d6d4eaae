import { isJsonObject, type Json, type JsonObject, textFields } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { scanResult } from "#core/decide/result.ts";
import type { Finding } from "#crds/request.ts";
import { withheld } from "../../gate/outcomes.ts";
import type { Ending, Permit } from "../../gate/permit.ts";
import { idKey, isRequest, type Message } from "./messages.ts";
import { replyTo } from "./replies.ts";

/** Requests that were forwarded under one permit and wait for their answers, on whichever stream those come. */
export class Flight {
  readonly permit: Permit;
  readonly #waiting: Map<string, Message>;
  readonly #onTools: (result: JsonObject) => void;
  #failed = false;

  constructor(permit: Permit, messages: Message[], onTools: (result: JsonObject) => void) {
    this.permit = permit;
    this.#waiting = new Map(messages.filter(isRequest).map((request) => [idKey(request.id), request]));
    this.#onTools = onTools;
  }

  get unanswered(): Message[] {
    return [...this.#waiting.values()];
  }

  awaits(message: Json): message is JsonObject {
    return isJsonObject(message) && !("method" in message) && this.#waiting.has(idKey(message.id));
  }

  /** Takes the server's answer, and gives what the agent may see of it: the same object, where that is all. */
  land(answer: JsonObject, bytes: number): Json {
    const request = this.#waiting.get(idKey(answer.id)) as Message;
    this.#waiting.delete(idKey(answer.id));
    const result = isJsonObject(answer.result) ? answer.result : undefined;
    this.#failed ||= !result || result.isError === true;
    const ending: Ending = {
      result: this.#failed ? "failed" : "succeeded",
      bytes,
      continuation: result?.resultType === "input_required" ? (result.requestState ?? null) : undefined,
    };
    if (result && request.method === "tools/list") return this.#landTools(answer, result, ending);

    const scan = screen(answer, this.permit);
    if (scan.verdict === "withhold") return replyTo(request, this.permit.stop(ending, withheld(scan.findings)));
    const shown = scan.verdict === "mask" ? scan.value : answer;
    if (this.#waiting.size === 0)
      this.permit.finish({ text: textOf((shown as JsonObject).result ?? shown), ...ending });
    return shown;
  }

  /** For an answer that cannot be read, where nothing enforces. */
  landUnread(): void {
    this.#waiting.clear();
    this.permit.finish({ result: "succeeded", uninspected: "the result" });
  }

  /** Answers what is still waiting, for a server that no longer will. */
  abandon(outcome: Outcome): JsonObject[] {
    const replies = this.unanswered.map((request) => replyTo(request, outcome));
    this.#waiting.clear();
    return replies;
  }

  /** One poisoned description hides its own tool from the model, and leaves the others usable. */
  #landTools(answer: JsonObject, result: JsonObject, ending: Ending): Json {
    this.#onTools(result);
    const findings: Finding[] = [];
    const tools = [result.tools ?? []].flat().flatMap((tool) => {
      const scan = screen(tool, this.permit);
      if (scan.verdict !== "pass") findings.push(...scan.findings);
      return scan.verdict === "withhold" ? [] : [scan.verdict === "mask" ? scan.value : tool];
    });
    if (findings.length > 0) this.permit.stop(ending, withheld(findings));
    else if (this.#waiting.size === 0) this.permit.finish(ending);
    return findings.length > 0 ? { ...answer, result: { ...result, tools } } : answer;
  }
}

export function screen(value: Json, { decision, ruleset }: Permit): ReturnType<typeof scanResult> {
  return ruleset ? scanResult(value, decision.proposal, ruleset) : { verdict: "pass" };
}

function textOf(result: Json): string {
  const content = isJsonObject(result) ? (result.content ?? result.contents ?? result) : result;
  return textFields(content)
    .filter(({ path }) => !/(^|\.)(type|mimeType|data|blob)$/.test(path))
    .map(({ text }) => text)
    .join("\n");
}
