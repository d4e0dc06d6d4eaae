import { lookup } from "node:dns/promises";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { LRUCache } from "lru-cache";

const REMEMBERED = { max: 1000, ttl: 10_000 };
/** `pod.service.namespace` is the longest name that does not show itself to be the cluster's. */
const MAX_LABELS = 3;

interface Resolver {
  configuration(): Promise<string>;
  lookup(name: string): Promise<unknown>;
}

const system: Resolver = { configuration: () => readFile("/etc/resolv.conf", "utf8"), lookup };

/** Tells the names of the cluster's Services from outside names, which `tools.agents` and `github.com` do not show. */
export class ClusterNames {
  readonly #resolver: Resolver;
  readonly #services: LRUCache<string, boolean>;
  #domain?: Promise<string | undefined>;

  constructor(resolver = system) {
    this.#resolver = resolver;
    const exists = (name: string): Promise<boolean> => resolver.lookup(name).then(Boolean, () => false);
    this.#services = new LRUCache({ ...REMEMBERED, ignoreFetchAbort: true, fetchMethod: exists });
  }

  async has(host: string): Promise<boolean> {
    if (isIP(host)) return false;
    const labels = host.split(".").length;
    if (labels === 1) return true;
    this.#domain ??= this.#resolver.configuration().then(clusterDomain, () => undefined);
    const domain = await this.#domain;
    if (!domain) return false;
    if (host.endsWith(`.${domain}`)) return true;
    // With the final dot only the cluster's own zone is asked, which answers at once even with no outside DNS.
    return labels <= MAX_LABELS && this.#services.forceFetch(`${host}.svc.${domain}.`);
  }
}

/** The kubelet gives each pod the search domain `svc.DOMAIN`. */
function clusterDomain(resolvConf: string): string | undefined {
  const searched = /^search\s(.*)$/m.exec(resolvConf)?.[1]?.split(/\s+/) ?? [];
  return searched.findLast((name) => name.startsWith("svc."))?.replace(/^svc\.|\.$/g, "");
}
