import ipaddr from "ipaddr.js";
import { matchesHost } from "./match.ts";

export interface Endpoint {
  host: string;
  port: number;
}

/** One entry of a no-proxy list, as the patterns that `matchesHost` takes. */
export interface NoProxyEntry {
  patterns: string[];
  port?: number;
}

const WITH_PORT = /^(\[.*\]|[^:]*):(\d{1,5})$/;
const NAME = /^[\w*-][\w.*-]*$/;
/** As in `10.*`, which must not take in the name `10.example.com`. */
const ADDRESS_PREFIX = /^((?:\d{1,3}\.){1,3})\*(?:\.\*)*$/;

export const splitNoProxy = (list: string | string[]): string[] =>
  [list].flat().flatMap((text) => text.split(/[\s,]+/).filter(Boolean));

/** Absent if the entry makes no sense. A name covers itself and all below it, with or without `.` or `*.` in front. */
export function parseNoProxy(entry: string): NoProxyEntry | undefined {
  const [, written = entry, port] = WITH_PORT.exec(entry) ?? [];
  const patterns = hostPatterns(written.replace(/^\[|\]$/g, "") || "*");
  return patterns && { patterns, port: port === undefined ? undefined : Number(port) };
}

function hostPatterns(host: string): string[] | undefined {
  if (ipaddr.isValidCIDR(host) || ipaddr.IPv6.isValid(host) || ipaddr.IPv4.isValidFourPartDecimal(host)) return [host];
  const octets = ADDRESS_PREFIX.exec(host)?.[1]?.split(".").filter(Boolean);
  if (octets) return [`${[...octets, 0, 0, 0].slice(0, 4).join(".")}/${octets.length * 8}`];
  const name = host.replace(/^\*?\.|\.$/g, "");
  return NAME.test(name) ? [name, `*.${name}`] : undefined;
}

export const isListed = (entries: NoProxyEntry[], { host, port }: Endpoint): boolean =>
  entries.some((entry) => (entry.port ?? port) === port && entry.patterns.some((one) => matchesHost(one, host)));
