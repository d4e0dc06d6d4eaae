import { errorMessage } from "#core/contract/errors.ts";
import { shorten } from "#core/contract/text.ts";
import { OPERATOR_NAME } from "#crds/names.ts";
import type { Route } from "#crds/policy.ts";
import type { Kube } from "#kube/client.ts";
import { events, type KubeObject } from "#kube/resources.ts";
import type { Log } from "#runtime/log.ts";
import type { Receivers } from "./chat/receivers.ts";
import type { OperatorMetrics } from "./metrics.ts";

const MAX_EVENT_LENGTH = 1024;

export interface Notice {
  /** One CamelCase word. */
  reason: string;
  message: string;
  warning?: boolean;
}

interface Ports {
  kube: Pick<Kube, "create">;
  metrics: Pick<OperatorMetrics, "eventFailures">;
  log: Log;
}

/** Tells people what happened to an object. It never throws, and a failure is logged and counted. */
export class EventPublisher {
  readonly #ports: Ports;
  readonly #receivers: Pick<Receivers, "broadcast">;

  constructor(ports: Ports, receivers: Pick<Receivers, "broadcast">) {
    this.#ports = ports;
    this.#receivers = receivers;
  }

  /** An Event, and a message to those whom these routes tell first. */
  announce(object: KubeObject, notice: Notice, routes: Route[] = []): void {
    this.event(object, notice);
    const { namespace, name } = object.metadata;
    void this.#receivers.broadcast(
      routes,
      `${notice.reason}: ${namespace ? `${namespace}/` : ""}${name}`,
      notice.message,
    );
  }

  event(
    { apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject,
    { reason, message, warning }: Notice,
  ): void {
    const { kube, metrics, log } = this.#ports;
    log[warning ? "warn" : "info"]({ kind, namespace, object: name, reason }, message);
    const now = new Date().toISOString();
    // An Event about a namespace goes in that namespace, where its team looks.
    const home = namespace ?? name;
    const event = {
      metadata: { generateName: `${name.slice(0, 200)}.` },
      involvedObject: { apiVersion, kind, namespace: home, name, uid },
      reason,
      message: shorten(message, MAX_EVENT_LENGTH),
      type: warning ? "Warning" : "Normal",
      source: { component: OPERATOR_NAME },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    kube.create(events(home), event).catch((error) => {
      metrics.eventFailures.inc();
      log.error({ reason, cause: errorMessage(error) }, "an Event could not be written");
    });
  }
}

export const namespaceObject = (name: string): KubeObject => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name },
});
