import PQueue from "p-queue";
import { errorMessage } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { type Check, failed, passed } from "#core/contract/health.ts";
import { redactText } from "#core/detect/redact.ts";
import type { Route } from "#crds/policy.ts";
import { pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import type { Keys } from "../cluster/keys.ts";
import type { OperatorMetrics } from "../metrics.ts";
import type { Settings } from "../settings.ts";
import { noticeCard } from "./cards.ts";
import type { Channel, ChannelPorts } from "./channel.ts";
import { ChatError } from "./http.ts";
import { matrix } from "./matrix.ts";
import { mattermost } from "./mattermost.ts";
import { type ReceiverSettings, routesOrDefault } from "./settings.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";

const RATE_LIMIT = { tries: 5, maxWaitMs: 60_000 };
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
      for (let attempt = 1; ; attempt++) {
        try {
          const result = await call(this.channel);
          metrics.deliveries.inc({ receiver, result: "sent" });
          this.lastErrors.calling = undefined;
          return result;
        } catch (error) {
          const waitMs = error instanceof ChatError ? error.retryAfterMs : undefined;
          metrics.deliveries.inc({ receiver, result: waitMs ? "throttled" : "failed" });
          if (waitMs) await pause(Math.min(waitMs, RATE_LIMIT.maxWaitMs));
          if (waitMs && attempt < RATE_LIMIT.tries) continue;
          const cause = redactText(errorMessage(error)).value;
          if (cause !== this.lastErrors.calling) log.error({ receiver, cause }, "a chat service cannot be used");
          this.lastErrors.calling = cause;
          throw new Error(cause);
        }
      }
    });
  }
}

export class Receivers {
  readonly all: Receiver[];

  constructor(ports: Ports, outbound: Outbound, readSecret: ReadSecret) {
    const dispatcher = outbound.dispatcher({ maxResponseSize: MAX_REPLY_BYTES });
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
