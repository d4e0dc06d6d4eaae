import { isUtf8 } from "node:buffer";
import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import { OPERATOR_NAME, SECRET_READER_ROLE } from "#crds/names.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import { secrets } from "#kube/resources.ts";
import type { Settings } from "../settings.ts";

/** Entries that name one Secret share a read. */
const SHARE_MS = 1000;
/** Servers commonly refuse a request whose headers pass 16 KiB. */
const MAX_VALUE_BYTES = 16_384;
const OWN_PREFIX = "cb4a-";

/** Why a credential has no value. The agent and the policy's readers see the message, so it holds no secret. */
export class Unusable extends Error {}

type OwnSecrets = Pick<Settings, "namespace" | "ownSecrets">;

/** Why no policy may name this Secret, whoever writes it. */
export function ownSecretProblem(settings: OwnSecrets, namespace: string, name: string): string | undefined {
  const isOwn = namespace === settings.namespace && (name.startsWith(OWN_PREFIX) || settings.ownSecrets.includes(name));
  return isOwn ? `the Secret ${namespace}/${name} is CB4A's own, and no policy may use it` : undefined;
}

/** A Secret as it was read. Its values come out only once they are known to be fit for their use. */
export class Secret {
  readonly #name: string;
  readonly #data: Map<string, string>;

  constructor(name: string, data: Record<string, string> = {}) {
    this.#name = name;
    this.#data = new Map(Object.entries(data));
  }

  has(key: string): boolean {
    return this.#data.has(key);
  }

  /** Without the line ends that `echo` and editors leave. */
  text(key: string): string {
    const encoded = this.#data.get(key);
    if (encoded === undefined) throw new Unusable(`the Secret ${this.#name} has no key ${key}`);
    const bytes = Buffer.from(encoded, "base64");
    if (bytes.length > MAX_VALUE_BYTES) throw this.#unfit(key, `is longer than ${MAX_VALUE_BYTES} bytes`);
    let end = bytes.length;
    while (bytes[end - 1] === 0x0a || bytes[end - 1] === 0x0d) end--;
    if (end === 0) throw this.#unfit(key, "is empty");
    if (!isUtf8(bytes) || bytes.includes(0)) throw this.#unfit(key, "is not text");
    return bytes.toString("utf8", 0, end);
  }

  headerValue(key: string): string {
    const value = this.text(key);
    const fault = headerFault(value);
    if (fault) throw this.#unfit(key, `${fault}, and so cannot go in a header`);
    return value;
  }

  #unfit(key: string, fault: string): Unusable {
    return new Unusable(`the key ${key} of the Secret ${this.#name} ${fault}`);
  }
}

export function headerFault(value: string): string | undefined {
  if (/[\r\n]/.test(value)) return "has more than one line";
  if (/[^\x20-\x7e]/.test(value)) return "has a character that is not printable ASCII";
  return value === value.trim() ? undefined : "starts or ends with a space";
}

/** Reads Secrets one by one, by name. That needs only the verb `get`, which a Role can narrow to single Secrets. */
export class SecretReader {
  readonly #kube: Pick<Kube, "get">;
  readonly #settings: OwnSecrets;
  readonly #recent = new LRUCache<string, Promise<Secret>>({ ttl: SHARE_MS, ttlAutopurge: true });

  constructor({ kube, settings }: { kube: Pick<Kube, "get">; settings: OwnSecrets }) {
    this.#kube = kube;
    this.#settings = settings;
  }

  /** Throws `Unusable` where the API server has said no, and any other error where it has not answered. */
  read(namespace: string, name: string): Promise<Secret> {
    const key = `${namespace}/${name}`;
    const reading = this.#recent.get(key) ?? this.#read(namespace, name);
    this.#recent.set(key, reading, { noUpdateTTL: true });
    return reading;
  }

  async #read(namespace: string, name: string): Promise<Secret> {
    const [key, own] = [`${namespace}/${name}`, ownSecretProblem(this.#settings, namespace, name)];
    if (own) throw new Unusable(own);
    try {
      return new Secret(key, (await this.#kube.get(secrets(namespace), name)).data);
    } catch (error) {
      if (isStatus(error, 404)) throw new Unusable(`the Secret ${key} does not exist`);
      if (!isStatus(error, 403)) throw new Error(`the Secret ${key} cannot be read: ${errorMessage(error)}`);
      throw new Unusable(
        `the operator may not read the Secret ${key}: add ${namespace} to the chart's credentials.namespaces, or bind the ClusterRole ${SECRET_READER_ROLE} there to the service account ${this.#settings.namespace}:${OPERATOR_NAME}`,
      );
    }
  }
}
