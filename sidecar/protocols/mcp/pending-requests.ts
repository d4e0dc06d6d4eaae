import { setImmediate as nextTurn } from "node:timers/promises";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Finding } from "#crds/request.ts";
import { deferred } from "#runtime/deferred.ts";
import { isLarge, LARGE_BYTES } from "../../large/parked.ts";
import type { ReplyChecks, ReplySummary } from "../../pipeline/codec.ts";
import { type Stop, withheld } from "../../pipeline/outcomes.ts";
import { idKey, isRequest, type Message } from "./messages.ts";
import { replyTo } from "./replies.ts";

/** A message of the agent's, and the call that it makes or continues. */
export interface SentMessage {
  message: Message;
  call: Proposal;
}

export interface PendingPorts {
  results: ReplyChecks;
  learnTools(result: JsonObject): void;
  /** Gives the agent an outcome for whatever is still unanswered. */
  refuse(outcome: Outcome): void;
}

/** The requests of one POST that wait for their answers, on whichever stream those come. */
export class PendingRequests {
  readonly #waiting: Map<string, SentMessage>;
  readonly #ports: PendingPorts;
  readonly #said: ReplySummary["said"][] = [];
  readonly #settled = deferred();

  constructor(sent: SentMessage[], ports: PendingPorts) {
    this.#waiting = new Map(
      sent.filter(({ message }) => isRequest(message)).map((one) => [idKey(one.message.id), one]),
    );
    this.#ports = ports;
    if (this.#waiting.size === 0) this.#settled.resolve();
  }

  /** Resolves when none waits any longer. */
  get settled(): Promise<void> {
    return this.#settled.promise;
  }

  get results(): ReplyChecks {
    return this.#ports.results;
  }

  get unanswered(): Message[] {
    return [...this.#waiting.values()].map(({ message }) => message);
  }

  awaits(message: Json): boolean {
    return isJsonObject(message) && !("method" in message) && this.#waiting.has(idKey(message.id));
  }

  /** Takes the server's answer, and gives what the agent may see of it: the same object, where that is all. */
  async answer(answer: JsonObject, bytes: number): Promise<Json> {
    const { message } = this.#waiting.get(idKey(answer.id)) as SentMessage;
    const tools = message.method === "tools/list" && isJsonObject(answer.result) ? answer.result : undefined;
    const shown = await (tools ? this.#screenTools(answer, tools) : this.#screen(message, answer));
    const text = tools ? undefined : await this.results.thread.run("resultText", shown).catch(() => undefined);
    const gist = text && bytes > LARGE_BYTES ? await this.results.gistApart(text) : undefined;
    // The call may have been given up while a large answer was scanned.
    if (this.awaits(answer)) await this.#settle(answer, { bytes, text, gist });
    return shown;
  }

  /** Takes the outline of an answer that was scanned as it streamed. Gives what replaces it, if it was withheld. */
  async answerInOutline(outline: JsonObject, summary: ReplySummary, stop?: Stop): Promise<JsonObject | undefined> {
    const { message } = this.#waiting.get(idKey(outline.id)) as SentMessage;
    const replacement = stop && replyTo(message, this.results.withhold(stop));
    await this.#settle(outline, summary);
    return replacement;
  }

  /** The answers will not come. */
  lose(cause: unknown): void {
    if (this.#waiting.size > 0) this.#ports.refuse(this.results.lost(cause));
  }

  /** The server has answered, and the agent may not have that. */
  withhold(stop: Stop): void {
    this.#ports.refuse(this.results.withhold(stop));
  }

  /** The agent no longer wants this answer, and a server need not give one. */
  cancel(id: Json | undefined): void {
    if (this.#waiting.size === 1) this.giveUp("nothing");
    else this.#waiting.delete(idKey(id));
  }

  /** The response has ended without the answers, and has gone to the agent as it was. */
  giveUp(said: ReplySummary["said"]): void {
    if (this.abandon().length > 0) this.results.done({ said });
  }

  /** Stops waiting, and gives the requests that had no answer. */
  abandon(): Message[] {
    const { unanswered } = this;
    this.#waiting.clear();
    this.#settled.resolve();
    return unanswered;
  }

  async #settle(answer: JsonObject, { bytes, text, gist }: ReplySummary): Promise<void> {
    const { call } = this.#waiting.get(idKey(answer.id)) as SentMessage;
    this.#waiting.delete(idKey(answer.id));
    const result = isJsonObject(answer.result) ? answer.result : undefined;
    const asksForMore = result?.resultType === "input_required";
    this.#said.push(asksForMore ? "input-required" : !result || result.isError === true ? "failed" : undefined);
    const isLast = this.#waiting.size === 0;
    const shownText = asksForMore ? "the server asks for input before it acts" : text;
    if (isLast)
      this.results.done({ said: this.#saidInAll(), bytes, text: shownText, gist: asksForMore ? undefined : gist });
    // The agent may continue the moment that it has this answer.
    if (asksForMore) await this.results.awaitsInput({ call, state: result.requestState ?? null });
    if (isLast) this.#settled.resolve();
  }

  /** A batch waits for input only if nothing in it has run. */
  #saidInAll(): ReplySummary["said"] {
    if (this.#said.includes("failed")) return "failed";
    return this.#said.includes(undefined) ? undefined : "input-required";
  }

  async #screen(request: Message, answer: JsonObject): Promise<JsonObject> {
    const { results } = this.#ports;
    const scan = await results.scanAnySize(answer);
    if (scan.verdict === "withhold") return replyTo(request, results.withhold(withheld(scan.findings)));
    return scan.verdict === "mask" ? (scan.value as JsonObject) : answer;
  }

  /** One poisoned description hides its own tool from the model, and leaves the others usable. */
  async #screenTools(answer: JsonObject, result: JsonObject): Promise<JsonObject> {
    const { results, learnTools } = this.#ports;
    learnTools(result);
    const findings: Finding[] = [];
    const [tools, isLong]: [Json[], boolean] = [[], isLarge(result)];
    for (const tool of [result.tools ?? []].flat()) {
      if (isLong) await nextTurn();
      const scan = results.scan(tool);
      if (scan.verdict !== "pass") findings.push(...scan.findings);
      if (scan.verdict !== "withhold") tools.push(scan.verdict === "mask" ? scan.value : tool);
    }
    if (findings.length === 0) return answer;
    results.withhold(withheld(findings));
    return { ...answer, result: { ...result, tools } };
  }
}
