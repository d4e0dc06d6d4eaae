import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { idKey, type Message } from "./messages.ts";

/** So small that hours of waiting stay below a server's first real step, whose numbers then need no change. */
const STEP = 2 ** -20;

/** The progress of held requests. The protocol wants each value above the last, whoever sends it. */
export class Progress {
  readonly #latest = new Map<string, { token: Json; value: number }>();

  track({ params }: Message): void {
    const token = isJsonObject(params?._meta) ? params._meta.progressToken : undefined;
    if (typeof token === "string" || typeof token === "number") this.#latest.set(idKey(token), { token, value: 0 });
  }

  /** One notification for each request that asked for them. */
  next(): JsonObject[] {
    return [...this.#latest.values()].map((latest) => {
      latest.value += STEP;
      const params = {
        progressToken: latest.token,
        progress: latest.value,
        message: "Waiting for a person's approval",
      };
      return { jsonrpc: "2.0", method: "notifications/progress", params };
    });
  }

  /** A server's notification, lifted if it would fall behind those that were sent while its request was held. */
  keepRising(notification: JsonObject): JsonObject {
    const params = isJsonObject(notification.params) ? notification.params : {};
    const latest = this.#latest.get(idKey(params.progressToken));
    if (!latest?.value || typeof params.progress !== "number" || params.progress > latest.value) return notification;
    latest.value += STEP;
    return { ...notification, params: { ...params, progress: latest.value } };
  }
}
