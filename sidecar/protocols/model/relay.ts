import { Readable } from "node:stream";
import { errorMessage } from "#core/contract/errors.ts";
import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { decodeUtf8 } from "../../large/parsing.ts";
import type { Reply } from "../../transport/messages.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../sizes.ts";
import { objectAt, objectsIn } from "./apis/dialect.ts";
import type { Edit } from "./apis/editor.ts";
import type { Framing, StreamEvent } from "./apis/framing.ts";
import type { Progress } from "./progress.ts";
import { type ProposedCallPorts, ProposedCalls, type StoppedCall, stoppedText } from "./proposed-calls.ts";
import { Recording } from "./recording.ts";
import type { Turn } from "./turn.ts";

/** What was taken out of an answer. */
export interface Relayed {
  stopped: StoppedCall[];
  /** How many calls the model proposed in it. */
  calls: number;
  /** Set if no call was left for the agent to run, so that the model must be asked again. */
  unfinished?: JsonObject;
}

interface HeldEvent {
  event: StreamEvent;
  value?: JsonObject;
}

function noEvent(): never {
  throw new Error("it is no JSON document, and has no event of this API's streams");
}

/** Passes one answer of a model to the agent. Text goes on at once, and a tool call once it is whole and allowed. */
export class AnswerRelay {
  readonly recording: Recording;
  /** True from the moment that the whole answer has been read, and only its calls' decisions are missing. */
  waits = false;
  /** Why a part of the answer passed unjudged, as it can where nothing enforces. */
  unread?: string;
  readonly #turn: Turn;
  readonly #progress: Progress;
  readonly #type: string;
  readonly #ports: ProposedCallPorts;
  readonly #calls: ProposedCalls;
  readonly #enforced: boolean;
  readonly #edit: Edit & { removed: Set<unknown> };

  constructor(reply: Reply, turn: Turn, progress: Progress, enforced: boolean, ports: ProposedCallPorts) {
    this.recording = new Recording(reply);
    this.#turn = turn;
    this.#progress = progress;
    this.#type = String(reply.headers["content-type"]).toLowerCase();
    this.#ports = ports;
    this.#calls = new ProposedCalls(turn, progress, ports);
    this.#enforced = enforced;
    this.#edit = { removed: new Set(), goesOn: false, unsigned: progress.wasTold };
  }

  /** Throws if the answer cannot be judged. */
  async run(): Promise<Relayed> {
    const { writer } = this.#turn;
    this.#progress.beginAnswer();
    try {
      writer.takeForm(await this.#isStream());
      return await (writer.framing ? this.#relayStream(writer.framing) : this.#relayWhole());
    } finally {
      this.#calls.deliver(false);
    }
  }

  /** Neither the request nor the reply's label is sure to say, and some clients read whatever comes. */
  async #isStream(): Promise<boolean> {
    const { writer } = this.#turn;
    const isLabelled = this.#type.includes(writer.streamFraming.contentType);
    // A model may think for long between its head and its first event.
    if (isLabelled) writer.open();
    const isExpected = isLabelled || writer.framing !== undefined;
    const first = await this.recording.firstCharacter();
    if (first === undefined || writer.streamFraming.isJsonLines) return isExpected;
    // What cannot be read as a document still passes where nothing enforces, which is not so of every stream.
    if (!isExpected && !this.#enforced) return false;
    return first !== "{" && first !== "[";
  }

  async #relayWhole(): Promise<Relayed> {
    const { dialect, editor, writer } = this.#turn;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.recording) {
      size += chunk.length;
      if (size > MAX_MESSAGE_BYTES && this.#enforced) throw tooLarge("it", MAX_MESSAGE_BYTES);
      chunks.push(chunk);
      // Where nothing enforces, what is too large to judge goes as it comes.
      if (size > MAX_MESSAGE_BYTES) await writer.write(Buffer.concat(chunks.splice(0)));
    }
    const bytes = Buffer.concat(chunks);
    const answer = this.#leniently(() => parseJson(decodeUtf8(bytes))) ?? null;
    const messages = objectsIn(answer);
    for (const message of messages) this.#noteId(message);
    await this.#calls.propose(this.#leniently(() => messages.flatMap(dialect.calls)) ?? []);

    const relayed = await this.#settle(async () =>
      Array.isArray(answer) && editor ? editor.collect(messages) : objectAt(answer),
    );
    if (relayed.unfinished) return relayed;
    const changed = this.#calls.stops || this.#edit.unsigned;
    if (changed) for (const message of messages) editor?.editWhole(message, this.#edit);
    const note = this.#noteOn(relayed);
    if (note) editor?.addText?.(objectAt(answer), note);
    this.#calls.deliver();
    writer.end(changed ? stringifyJson(answer) : bytes);
    return relayed;
  }

  async #relayStream(framing: Framing): Promise<Relayed> {
    const { dialect, editor, writer } = this.#turn;
    const assembler = dialect.assembler();
    let [held, heldBytes]: [HeldEvent[], number] = [[], 0];
    let [last, hasText]: [HeldEvent | undefined, boolean] = [undefined, false];
    for await (const event of framing.events(this.recording)) {
      const value = this.#leniently(() => event.read());
      if (value) this.#noteId(value);
      await this.#calls.propose((value && this.#leniently(() => assembler.add(value))) ?? []);
      if (!event.isFiller) last = { event, value };
      hasText ||= event.raw.toString().trim() !== "";
      held.push({ event, value });
      heldBytes += event.raw.length;
      if (heldBytes > MAX_MESSAGE_BYTES) throw tooLarge("a tool call", MAX_MESSAGE_BYTES);
      const holds = !last || assembler.open || this.#keepsCallsBack();
      if (!this.#enforced || !holds) {
        await this.#flush(held);
        [held, heldBytes] = [[], 0];
      }
      writer.keepAliveIfQuiet();
    }
    if (hasText && !last) this.#leniently(noEvent);
    if (last?.event.raw.includes("[DONE]") && !last.value)
      await this.#calls.propose(this.#leniently(() => assembler.end?.()) ?? []);

    const collect = (): Promise<JsonObject> => this.#collect(framing);
    if (assembler.open && this.#enforced) {
      if (!editor?.isCutShort(await collect())) throw new Error("the stream ended inside a tool call");
      for (const part of assembler.unfinished()) this.#edit.removed.add(part);
    }
    const relayed = await this.#settle(collect);
    const note = this.#noteOn(relayed);
    if (note && editor?.addText) {
      for await (const event of framing.events(Readable.from([Buffer.from(editor.say(note, true, {}))])))
        await this.#flush([{ event, value: event.read() }], { ...this.#edit, goesOn: true });
    }
    await this.#flush(held);
    if (!relayed.unfinished) writer.end();
    return relayed;
  }

  /**
   * Whether the rest of the answer waits for its end. A note on a later call would have to come before an earlier one.
   * And if a later call is held until the client tries again, the agent would get the earlier one twice.
   */
  #keepsCallsBack(): boolean {
    const { rewritable, ruleset } = this.#turn;
    const mayHold = (ruleset?.approval.holdMs ?? 0) > 0;
    return this.#calls.stops || (this.#calls.size > 0 && (mayHold || !rewritable));
  }

  async #settle(wholeAnswer: () => Promise<JsonObject>): Promise<Relayed> {
    const calls = this.#calls.size;
    if (!this.#calls.stops) return { stopped: [], calls };
    this.waits = true;
    await this.#calls.waitForDecisions();
    this.#turn.signal.throwIfAborted();
    this.waits = false;
    const stopped = this.#calls.replaceStopped();
    for (const part of stopped.flatMap(({ parts }) => parts)) this.#edit.removed.add(part);
    if (stopped.length < calls) return { stopped, calls };
    const answer = await wholeAnswer();
    // The agent must see that the limit was reached, as it would without the sidecar.
    if (this.#turn.editor?.isCutShort(answer)) return { stopped, calls };
    this.#edit.goesOn = true;
    return { stopped, calls, unfinished: answer };
  }

  /** Where the model cannot be told of the calls that were taken from among others, the answer itself tells of them. */
  #noteOn({ stopped, calls }: Relayed): string {
    return this.#turn.rewritable || stopped.length === calls ? "" : stoppedText(stopped, this.#turn);
  }

  /** Events keep their bytes unless something in the answer has changed. */
  async #flush(held: HeldEvent[], edit = this.#edit): Promise<void> {
    const { writer } = this.#turn;
    const { join, answers } = this.#progress;
    const changed = this.#calls.stops || edit.unsigned || edit.removed.size > 0 || answers > 1;
    this.#calls.deliver();
    for (const { event, value } of held) {
      const joined = value && join ? join(value, edit) : value;
      if (!changed || (!value && !edit.goesOn)) await writer.write(event.raw);
      else if (joined) await writer.write(event.encode(joined));
    }
  }

  async #collect(framing: Framing): Promise<JsonObject> {
    const { whole } = this.recording;
    if (!whole) throw tooLarge("it", MAX_MESSAGE_BYTES);
    const values: JsonObject[] = [];
    for await (const event of framing.events(Readable.from([whole]))) values.push(...objectsIn(event.read()));
    return this.#turn.editor?.collect(values) ?? {};
  }

  #noteId(answer: JsonObject): void {
    const id = this.#turn.dialect.storedHistory?.id(answer);
    if (id) this.#ports.conversations.alias(id, this.#turn.conversation, this.#turn.place);
  }

  /** An audit never breaks traffic. */
  #leniently<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (this.#enforced) throw error;
      this.unread ??= errorMessage(error);
      return undefined;
    }
  }
}
