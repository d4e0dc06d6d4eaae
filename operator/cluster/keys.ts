import { createHmac, randomBytes, X509Certificate } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import type { Kube } from "#kube/client.ts";
import { isStatus } from "#kube/client.ts";
import { secrets } from "#kube/resources.ts";
import { createAuthority, type KeyPair } from "#runtime/certificates.ts";
import type { Settings } from "../settings.ts";
import { rotateSigningKey, type SigningKeys, type StoredSigningKeys, signingKeys } from "./signing-keys.ts";

/** The bundled Redis and PostgreSQL read their passwords from this Secret too. */
const SECRET = "cb4a-keys";

type StoredKeys = Record<"master" | "redis-password" | "postgres-password" | "authorities", string> & StoredSigningKeys;

export const certificateExpiry = ({ cert }: KeyPair): number => Date.parse(new X509Certificate(cert).validTo);

interface Ports {
  kube: Pick<Kube, "find" | "create" | "patch">;
  settings: Pick<Settings, "namespace" | "certificates" | "audit">;
}

/** The operator's secrets. They are made at run time, so that the chart renders the same every time. */
export class Keys {
  readonly #ports: Ports;
  /** Each snapshot holds two keys of its namespace. */
  readonly #derived = new LRUCache<string, string>({ max: 4000 });
  #stored: StoredKeys;
  #signing: SigningKeys;

  private constructor(ports: Ports, stored: StoredKeys) {
    this.#ports = ports;
    this.#stored = stored;
    this.#signing = signingKeys(stored);
  }

  static async load(ports: Ports): Promise<Keys> {
    return new Keys(ports, await loadAndRotate(ports));
  }

  /** Takes up what another replica has rotated, and rotates what is due. */
  async refresh(): Promise<void> {
    this.#stored = await loadAndRotate(this.#ports, this.#stored);
    this.#derived.clear();
    this.#signing = signingKeys(this.#stored);
  }

  get signing(): SigningKeys {
    return this.#signing;
  }

  /** A key for one purpose and one party, which tells nothing of any other. */
  derive(purpose: "digest" | "redis" | "chat", party: string): string {
    const subject = `${purpose}\n${party}`;
    const key = this.#derived.get(subject) ?? createHmac("sha256", this.#stored.master).update(subject).digest("hex");
    this.#derived.set(subject, key);
    return key;
  }

  get redisPassword(): string {
    return this.#stored["redis-password"];
  }

  get postgresPassword(): string {
    return this.#stored["postgres-password"];
  }

  /** The oldest first. Each is trusted for half of its life before it signs. */
  get authorities(): KeyPair[] {
    return JSON.parse(this.#stored.authorities);
  }

  get caBundle(): string {
    return this.authorities.map(({ cert }) => cert).join("");
  }
}

/** `known` restores a Secret that was deleted, which would otherwise cut off every running sidecar. */
async function loadAndRotate(ports: Ports, known?: StoredKeys): Promise<StoredKeys> {
  const { kube, settings } = ports;
  const home = secrets(settings.namespace);
  const secret = await kube.find(home, SECRET);
  const found = Object.entries(secret?.data ?? {}).map(([key, value]) => [
    key,
    Buffer.from(value, "base64").toString(),
  ]);
  const random = () => randomBytes(32).toString("hex");
  const stored: Omit<StoredKeys, keyof StoredSigningKeys> & Partial<StoredSigningKeys> = {
    master: random(),
    "redis-password": random(),
    "postgres-password": random(),
    authorities: "[]",
    ...known,
    ...Object.fromEntries(found),
  };

  const { authorityLifetime } = settings.certificates;
  const valid = (JSON.parse(stored.authorities) as KeyPair[]).filter(
    (authority) => certificateExpiry(authority) > Date.now(),
  );
  if (!valid.some((authority) => certificateExpiry(authority) > Date.now() + authorityLifetime / 2)) {
    valid.push(await createAuthority(`CB4A operator CA ${new Date().toISOString()}`, authorityLifetime));
  }
  const wanted = {
    ...stored,
    authorities: JSON.stringify(valid),
    ...rotateSigningKey(stored, settings.audit.keyRotation),
  };
  if (isDeepStrictEqual(wanted, Object.fromEntries(found))) return wanted;
  try {
    const body = { metadata: { name: SECRET, resourceVersion: secret?.metadata.resourceVersion }, stringData: wanted };
    await (secret ? kube.patch(home, SECRET, body) : kube.create(home, body));
    return wanted;
  } catch (error) {
    // Another replica was first.
    if (isStatus(error, 409)) return loadAndRotate(ports, known);
    throw error;
  }
}
