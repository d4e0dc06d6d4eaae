import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { LRUCache } from "lru-cache";
import { matchesHost } from "#core/contract/match.ts";
import type { Passthrough } from "#crds/policy.ts";
import type { Target } from "./target.ts";

const ADDRESS_TTL_MS = 2000;

const resolvedAddresses = new LRUCache<string, string[]>({
  max: 1000,
  ttl: ADDRESS_TTL_MS,
  fetchMethod: async (name) => (await lookup(name, { all: true }).catch(() => [])).map(({ address }) => address),
});

/** The name under which one of policy's entries lists the destination, if any does. */
export async function listedName(entries: Passthrough[], target: Target): Promise<string | undefined> {
  const patterns = entries.filter(({ port }) => (port ?? target.port) === target.port).map(({ host }) => host);
  if (patterns.some((pattern) => matchesHost(pattern, target.host))) return target.host;
  if (target.named) return undefined;
  // Under Redirect capture only the address is known, and a client of Postgres or SSH will never say the name.
  const names = patterns.filter((pattern) => !/[*/]/.test(pattern) && !isIP(pattern));
  const resolved = await Promise.all(names.map((name) => resolvedAddresses.fetch(name)));
  return names.find((_, index) => resolved[index]?.includes(target.host));
}
