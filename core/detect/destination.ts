import type { Effect } from "#core/contract/effect.ts";

const INTERNAL =
  /^[^.:]+$|\.(?:svc|cluster\.local|localhost)$|^(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+){2,3}$|^\[?::1\]?$/;

/** Whether a host is in the pod or the cluster, as far as its name shows. */
export const isInternalHost = (host: string): boolean => host === "" || INTERNAL.test(host.replace(/\.$/, ""));

export const isWithin = (host: string, domain: string): boolean => `.${host.replace(/\.$/, "")}`.endsWith(`.${domain}`);

/** A tool that the agent runs itself has no host, yet what it sends or spends leaves all the same. */
export const leavesPod = (effect: Effect): boolean =>
  effect.host !== "" || effect.class === "send" || effect.class === "spend" || effect.reachesWire === true;
