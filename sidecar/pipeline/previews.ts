import { errorMessage } from "#core/contract/errors.ts";
import { OWN_CALL } from "#core/contract/record.ts";
import type { Preview } from "#crds/preview.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import type { Thread } from "../large/thread.ts";
import { type Codec, forwardingTo, type Previewer, type Submit } from "./codec.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Trace } from "./trace.ts";

/** With the operator's answer, it still fits the 5 s after which the least patient MCP client gives up. */
export const PREVIEW_TIMEOUT_MS = 3000;

export interface PreviewPorts {
  submit: Submit;
  thread: Thread;
  clock: Clock;
  log: Log;
}

/** A message is its own preview, so it has no draft but its arguments. */
const MESSAGE: Previewer = { take: async () => undefined };

/** How to show what a call will do, if that can be shown. Nothing is sent on behalf of a blocked call. */
export function previewerOf(judged: JudgedCall): Previewer | undefined {
  const { call, decision } = judged;
  const own = call.previewer?.(decision);
  if (own) return own.sends && decision.tier === 4 ? undefined : own;
  return judged.isMessage ? MESSAGE : undefined;
}

/** Takes previews. One that fails or is late is left out, and never stops its request. */
export class Previews {
  readonly #ports: PreviewPorts;
  /** By digest, so that attempts that come together share one. */
  readonly #taking = new Map<string, Promise<Preview | undefined>>();

  constructor(ports: PreviewPorts) {
    this.#ports = ports;
  }

  take(previewer: Previewer, judged: JudgedCall, trace: Trace): Promise<Preview | undefined> {
    const { argumentDigest } = judged.shown;
    const taking =
      this.#taking.get(argumentDigest) ??
      this.#inTime(previewer, judged, trace).finally(() => this.#taking.delete(argumentDigest));
    this.#taking.set(argumentDigest, taking);
    return taking;
  }

  async #inTime(
    previewer: Previewer,
    { bare: decision, config }: JudgedCall,
    trace: Trace,
  ): Promise<Preview | undefined> {
    const { clock, log, thread } = this.#ports;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, trace.signal]);
    const submit: Submit = async (codec) => {
      if (signal.aborted || trace.abandoned) throw new Error("its call has ended");
      await this.#ports.submit(asInternal(codec, trace));
    };
    const late = async (): Promise<never> => {
      await clock.sleep(PREVIEW_TIMEOUT_MS, over.signal);
      throw new Error(`it took over ${PREVIEW_TIMEOUT_MS} ms`);
    };
    const take = async (): Promise<Preview | undefined> => {
      const draft = await previewer.take({ submit, signal });
      if (!draft && previewer !== MESSAGE) return undefined;
      return thread.run("preview", { draft, decision, at: clock.now() }, { policies: config.policies, signal });
    };
    try {
      return await Promise.race([take(), late()]);
    } catch (error) {
      log.warn({ traceId: trace.id, cause: errorMessage(error) }, "a request goes without its preview");
      return undefined;
    } finally {
      over.abort();
    }
  }
}

/** A preview's traffic is judged and recorded like any other, and asks nobody. */
const asInternal = (codec: Codec, { id }: Trace): Codec => ({
  ...forwardingTo(codec),
  decode: async () => ({
    ...(await codec.decode()),
    internal: true,
    forPreview: true,
    basis: () => `${OWN_CALL.preview} ${id}`,
  }),
});
