import * as z from "zod";
import { GROUP } from "#crds/names.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import { type KubeObject, secrets } from "#kube/resources.ts";
import type { Settings } from "../settings.ts";

const LABEL = `${GROUP}/oauth`;
const WRITTEN_AT = `${GROUP}/written-at`;
const KEY = "grant.json";
/** A grant that is in use is written at least daily. */
const KEEP_UNUSED_MS = 30 * 86_400_000;

/** How the last request of one kind ended. Times are in milliseconds since 1970. */
const Attempt = z.object({
  /** The newest token, which outlives a failure to renew it. */
  access: z.object({ token: z.string(), expiresAt: z.number().optional() }).optional(),
  failure: z.object({ problem: z.string(), count: z.int() }).optional(),
  nextAt: z.number(),
});
export type Attempt = z.infer<typeof Attempt>;

/** What the replicas share about one client, or about one line of refresh tokens. */
const Grant = z.object({
  /** The newest one that the provider gave. Until it gives one, the policy's Secret has it. */
  refreshToken: z.string().optional(),
  /** Set while a replica is asking the provider. */
  claim: z.string().optional(),
  /** By the hash of the request, since entries may share a grant and differ in their scopes. */
  attempts: z.record(z.string(), Attempt),
});
export type Grant = z.infer<typeof Grant>;

export interface GrantRef {
  id: string;
  /** The policy's Secret, as namespace/name, for whoever looks at the operator's. */
  source: string;
}

export interface StoredGrant {
  grant: Grant;
  /** Absent if it has never been written. */
  version?: string;
}

interface Ports {
  kube: Pick<Kube, "find" | "list" | "create" | "patch" | "delete">;
  settings: Pick<Settings, "namespace">;
}

const nameOf = ({ id }: GrantRef): string => `cb4a-oauth-${id}`;

/** Keeps each grant in a Secret of the operator's own, so that it outlives the operator and Redis. */
export class GrantStore {
  readonly #kube: Ports["kube"];
  readonly #home: ReturnType<typeof secrets>;

  constructor({ kube, settings }: Ports) {
    this.#kube = kube;
    this.#home = secrets(settings.namespace);
  }

  async read(ref: GrantRef): Promise<StoredGrant> {
    const secret = await this.#kube.find(this.#home, nameOf(ref));
    if (!secret) return { grant: { attempts: {} } };
    try {
      const text = Buffer.from(secret.data?.[KEY] ?? "", "base64").toString();
      return { grant: Grant.parse(JSON.parse(text)), version: secret.metadata.resourceVersion };
    } catch {
      // The parser's message would quote tokens.
      throw new Error(`the operator's Secret ${nameOf(ref)} is damaged: delete it`);
    }
  }

  /** False if another replica has written since `version` was read. */
  async write(ref: GrantRef, { grant, version }: StoredGrant): Promise<boolean> {
    const name = nameOf(ref);
    const annotations = { [`${GROUP}/source`]: ref.source, [WRITTEN_AT]: new Date().toISOString() };
    const body = {
      metadata: { name, resourceVersion: version, labels: { [LABEL]: "true" }, annotations },
      stringData: { [KEY]: JSON.stringify(grant) },
    };
    return (version ? this.#kube.patch(this.#home, name, body) : this.#kube.create(this.#home, body)).then(
      () => true,
      (error) => (isStatus(error, 409) ? false : Promise.reject(error)),
    );
  }

  /** A grant is not deleted with its policy, which may come back when the refresh token in its Secret is long spent. */
  async sweep(now = Date.now()): Promise<void> {
    const isUnused = ({ metadata }: KubeObject) =>
      now - Date.parse(metadata.annotations?.[WRITTEN_AT] ?? "") > KEEP_UNUSED_MS;
    const { items } = await this.#kube.list(this.#home, { labelSelector: LABEL });
    for (const { metadata } of items.filter(isUnused)) await this.#kube.delete(this.#home, metadata);
  }
}
