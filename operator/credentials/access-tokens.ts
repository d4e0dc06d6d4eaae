import { createHash, randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { CredentialValue } from "#core/contract/credential.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import type { Attempt, Grant, GrantRef, GrantStore, StoredGrant } from "./grant-store.ts";
import { Unusable } from "./secret.ts";
import { TOKEN_TIMEOUT_MS, type TokenEndpoint, type TokenReply, type TokenRequest } from "./token-endpoint.ts";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
/** How long a claim must be seen to stand before its holder counts as dead. */
const CLAIM_MS = 3 * TOKEN_TIMEOUT_MS;
const RETRY = { firstMs: 2000, capMs: 5 * MINUTE, storeMs: 500 };
/** For a provider that does not say how long its tokens last. */
const RENEW_UNKNOWN_MS = 10 * MINUTE;

/** An `oauth2` entry, with what its Secret holds. */
export interface OAuthClient {
  namespace: string;
  secretName: string;
  request: TokenRequest;
  /** The refresh token that the user gave. */
  firstRefreshToken?: string;
}

interface Ports {
  store: Pick<GrantStore, "read" | "write">;
  endpoint: Pick<TokenEndpoint, "ask">;
  clock: Clock;
  log: Log;
}

const hash = (parts: unknown): string => createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 40);

/** A line of refresh tokens is known by its first, so that no edit of a policy makes the operator use that one again. */
function grantOf({ namespace, secretName, request, firstRefreshToken }: OAuthClient): GrantRef {
  const identity = firstRefreshToken ?? [request.tokenUrl, request.clientId];
  return { id: hash([namespace, identity]), source: `${namespace}/${secretName}` };
}

/**
 * Gets and renews access tokens, once for all replicas. A provider may revoke the whole grant when it sees a refresh
 * token twice, so the order is: claim the grant with a version check, ask, store the reply, and only then use it.
 */
export class AccessTokens {
  readonly #ports: Ports;
  readonly #attempts = new LRUCache<string, Attempt>({ max: 10_000 });
  /** Since when each claim has been seen, by this replica's own clock. */
  readonly #claims = new LRUCache<string, number>({ max: 10_000 });

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** Absent while another replica fetches the first token. Throws `Unusable` if the provider gives none. */
  async current(client: OAuthClient): Promise<CredentialValue | undefined> {
    const ref = grantOf(client);
    const key = hash([ref.id, client.request]);
    let attempt = this.#attempts.get(key);
    if (this.#isDue(attempt)) attempt = await this.#catchUp(client, ref, key);
    this.#attempts.set(key, attempt);

    const { access, failure } = attempt ?? {};
    if (access && (access.expiresAt ?? Number.POSITIVE_INFINITY) > this.#now) {
      const expiresAt = access.expiresAt === undefined ? undefined : new Date(access.expiresAt).toISOString();
      return { kind: "token", token: access.token, expiresAt };
    }
    if (failure) throw new Unusable(failure.problem);
    if (access) throw new Unusable("its access token has expired, and the operator is renewing it");
    return undefined;
  }

  get #now(): number {
    return this.#ports.clock.now().getTime();
  }

  #isDue(attempt: Attempt | undefined): boolean {
    return !attempt || attempt.nextAt <= this.#now;
  }

  /** Takes up what another replica has fetched, or else asks the provider. */
  async #catchUp(client: OAuthClient, ref: GrantRef, key: string): Promise<Attempt | undefined> {
    const { store, endpoint } = this.#ports;
    const { grant, version } = await this.#read(ref);
    const last = grant.attempts[key];
    if (!this.#isDue(last) || this.#isClaimed(grant)) return last;
    const claim = randomUUID();
    if (!(await store.write(ref, { grant: { ...grant, claim }, version }))) return last;

    const askedAt = this.#now;
    const refreshToken = client.firstRefreshToken && (grant.refreshToken ?? client.firstRefreshToken);
    const reply = await endpoint.ask(client.request, refreshToken);
    const attempt = "problem" in reply ? afterFailure(last, reply.problem, this.#now) : afterSuccess(reply, askedAt);
    await this.#store(ref, (latest) => {
      // If the claim was taken over, the other replica's refresh token is the newer one.
      const isNewest = latest.refreshToken === undefined || latest.refreshToken === grant.refreshToken;
      return {
        refreshToken: isNewest ? refreshToken && (reply.refreshToken ?? refreshToken) : latest.refreshToken,
        claim: latest.claim === claim ? undefined : latest.claim,
        attempts: { ...recent(latest.attempts, askedAt), [key]: attempt },
      };
    });
    return attempt;
  }

  /** While the API server is away, a claim's holder cannot store its reply either. So that time does not count. */
  #read(ref: GrantRef): Promise<StoredGrant> {
    return this.#ports.store.read(ref).catch((error) => {
      this.#claims.clear();
      throw error;
    });
  }

  #isClaimed({ claim }: Grant): boolean {
    if (claim === undefined) return false;
    const since = this.#claims.get(claim) ?? this.#now;
    this.#claims.set(claim, since);
    return this.#now - since < CLAIM_MS;
  }

  /** It never gives up, because a rotated refresh token exists nowhere else. */
  async #store(ref: GrantRef, change: (latest: Grant) => Grant): Promise<void> {
    const { store, clock, log } = this.#ports;
    for (let failures = 0; ; await clock.sleep(RETRY.storeMs)) {
      try {
        const { grant, version } = await store.read(ref);
        if (await store.write(ref, { grant: change(grant), version })) return;
      } catch (error) {
        if (failures++ === 0)
          log.error({ source: ref.source, cause: errorMessage(error) }, "a token is not stored yet");
      }
    }
  }
}

/** A token is renewed after two thirds of its life, which leaves time to try again. */
function afterSuccess(reply: Extract<TokenReply, { accessToken: string }>, askedAt: number): Attempt {
  const { accessToken: token, lifetimeSeconds } = reply;
  if (!lifetimeSeconds) return { access: { token }, nextAt: askedAt + RENEW_UNKNOWN_MS };
  const lifetime = Math.min(lifetimeSeconds * 1000, 365 * DAY);
  return { access: { token, expiresAt: askedAt + lifetime }, nextAt: askedAt + Math.min((lifetime * 2) / 3, DAY) };
}

function afterFailure(last: Attempt | undefined, problem: string, now: number): Attempt {
  const earlier = last?.failure?.count ?? 0;
  const nextAt = now + Math.min(RETRY.firstMs * 2 ** earlier, RETRY.capMs);
  return { access: last?.access, failure: { problem, count: earlier + 1 }, nextAt };
}

/** Without the requests that nobody makes any more. */
function recent(attempts: Grant["attempts"], now: number): Grant["attempts"] {
  return Object.fromEntries(Object.entries(attempts).filter(([, { nextAt }]) => now - nextAt < DAY));
}
