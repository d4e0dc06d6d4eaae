import PQueue from "p-queue";
import { errorMessage } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { type Check, failed, passed } from "#core/contract/health.ts";
import { redactText } from "#core/detect/redact.ts";
import type { Route } from "#crds/policy.ts";
import { Backoff, pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import type { Keys } from "../cluster/keys.ts";
import type { OperatorMetrics } from "../metrics.ts";
import type { Settings } from "../settings.ts";
import { noticeCard } from "./cards.ts";
import type { Channel, ChannelPorts, Listeners } from "./channel.ts";
import { ChatError } from "./http.ts";
import { matrix } from "./matrix.ts";
import { mattermost } from "./mattermost.ts";
import { type ReceiverSettings, routesOrDefault } from "./settings.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";

const RATE_LIMIT = { tries: 5, maxWaitMs: 60_000 };
/** A connection that has lasted this long has recovered. */
const STEADY_MS = 5000;
const MAX_REPLY_BYTES = 8 * 2 ** 20;

interface Ports {
  settings: Pick<Settings, "receivers">;
  keys: Pick<Keys, "derive">;
  metrics: Pick<OperatorMetrics, "deliveries">;
  log: Log;
}

export type ReadSecret = (name: string) => Promise<string>;

function createChannel(settings: ReceiverSettings, ports: ChannelPorts): Channel {
  if (settings.type === "mattermost") return mattermost(settings, ports);
  return { matrix, slack, webhook }[settings.type](settings, ports);
}

/** One service and the people that it reaches. */
export class Receiver {
  readonly settings: ReceiverSettings;
  readonly channel: Channel;
  /** Why the last call failed, and why it cannot be listened to. */
  readonly lastErrors: { calling?: string; listening?: string } = {};
  readonly #ports: Ports;
  readonly #queue: PQueue;
  /** A wait that is too long to hold the queue for. Until it ends, calls fail without reaching the service. */
  #longWait?: { until: number; cause: string };

  constructor(settings: ReceiverSettings, channel: Channel, ports: Ports) {
    this.settings = settings;
    this.channel = channel;
    this.#ports = ports;
    this.#queue = new PQueue({ concurrency: 1, interval: channel.paceMs, intervalCap: 1, strict: true });
  }

  /** One call at a time, within the service's rate. What it throws is safe to store and show. */
  use<Result>(call: (channel: Channel) => Promise<Result>): Promise<Result> {
    const { metrics, log } = this.#ports;
    const { name: receiver } = this.settings;
    return this.#queue.add(async () => {
      if (this.#longWait && Date.now() < this.#longWait.until) throw new Error(this.#longWait.cause);
      for (let attempt = 1; ; attempt++) {
        try {
          const result = await call(this.channel);
          metrics.deliveries.inc({ receiver, result: "sent" });
          this.lastErrors.calling = undefined;
          return result;
        } catch (error) {
          const waitMs = error instanceof ChatError ? error.retryAfterMs : undefined;
          metrics.deliveries.inc({ receiver, result: waitMs ? "throttled" : "failed" });
          const cause = redactText(errorMessage(error)).value;
          if (waitMs && waitMs > RATE_LIMIT.maxWaitMs) this.#longWait = { until: Date.now() + waitMs, cause };
          else if (waitMs) {
            await pause(waitMs);
            if (attempt < RATE_LIMIT.tries) continue;
          }
          if (cause !== this.lastErrors.calling) log.error({ receiver, cause }, "a chat service cannot be used");
          this.lastErrors.calling = cause;
          throw new Error(cause);
        }
      }
    });
  }

  /** Connects again whenever the connection ends, until the signal aborts. */
  async listen(listeners: Omit<Listeners, "onListening">, signal: AbortSignal): Promise<void> {
    const { channel, lastErrors, settings } = this;
    for (const backoff = new Backoff(500, 30_000); channel.listen && !signal.aborted; await backoff.wait(signal)) {
      let steady: NodeJS.Timeout | undefined;
      const onListening = (): void => {
        steady ??= setTimeout(() => {
          lastErrors.listening = undefined;
          backoff.reset();
        }, STEADY_MS);
      };
      try {
        await channel.listen({ ...listeners, onListening }, signal).finally(() => clearTimeout(steady));
      } catch (error) {
        if (signal.aborted) return;
        const cause = `replies cannot be received: ${redactText(errorMessage(error)).value}`;
        if (cause !== lastErrors.listening) this.#ports.log.error({ receiver: settings.name }, cause);
        lastErrors.listening = cause;
        if (error instanceof ChatError && error.retryAfterMs) await pause(error.retryAfterMs, signal);
      }
    }
  }
}

export class Receivers {
  readonly all: Receiver[];

  constructor(ports: Ports, outbound: Outbound, readSecret: ReadSecret) {
    const dispatcher = new RoutedDispatcher(outbound, { maxResponseSize: MAX_REPLY_BYTES });
    this.all = ports.settings.receivers.map((settings) => {
      const secret = (key: string) => readSecret(`receivers/${settings.name}/${key}`);
      const channelPorts = { dispatcher, secret, signingKey: ports.keys.derive("chat", settings.name) };
      return new Receiver(settings, createChannel(settings, channelPorts), ports);
    });
  }

  named(name: string): Receiver | undefined {
    return this.all.find(({ settings }) => settings.name === name);
  }

  /** Tells everyone whom the routes reach at once. A failure has been logged and counted. */
  async broadcast(routes: Route[], title: string, text: string): Promise<void> {
    const chosen = routesOrDefault(
      routes,
      this.all.map(({ settings }) => settings),
    );
    const receivers = unique(chosen.flatMap(({ receiver, after }) => (after ? [] : (this.named(receiver) ?? []))));
    await Promise.allSettled(
      receivers.flatMap((receiver) =>
        receiver.settings.people.map(({ id }) => receiver.use((channel) => channel.send(id, noticeCard(title, text)))),
      ),
    );
  }

  async probe(): Promise<void> {
    await Promise.allSettled(this.all.map((receiver) => receiver.use((channel) => channel.check())));
  }

  checks(): Check[] {
    return this.all.map(({ settings: { name, type, secretName }, lastErrors }) => {
      const cause = lastErrors.calling ?? lastErrors.listening;
      const fix = `check its url and the Secret ${secretName}; a private CA belongs in caBundle`;
      return cause ? failed(`Receiver ${name}`, cause, fix) : passed(`Receiver ${name}`, `${type} answers`);
    });
  }
}
