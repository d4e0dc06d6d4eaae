const base64 = (text: string) => Buffer.from(text).toString("base64");
const REGISTRY = { key: base64("/registry/"), range_end: base64("/registry0") };

/**
 * Gives a function that puts every Kubernetes object back as it is now, but for those whose key matches `kept`.
 * It writes to etcd itself, where no finalizer or webhook can hold an object back. The API server follows by its watches.
 */
export async function rememberEtcd(url: string, kept: RegExp) {
  async function call(verb: string, body: object) {
    const response = await fetch(`${url}/v3/kv/${verb}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd's ${verb}: ${await response.text()}`);
    return response.json();
  }
  const { header, kvs } = await call("range", REGISTRY);
  const before = new Map(kvs.map(({ key, value }) => [key, value]));

  return async () => {
    const since = { ...REGISTRY, keys_only: true, min_mod_revision: Number(header.revision) + 1 };
    const { kvs: changed = [] } = await call("range", since);
    for (const { key } of changed) {
      if (kept.test(Buffer.from(key, "base64").toString())) continue;
      await (before.has(key) ? call("put", { key, value: before.get(key) }) : call("deleterange", { key }));
    }
  };
}
