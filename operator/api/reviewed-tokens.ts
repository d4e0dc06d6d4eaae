import { hash } from "node:crypto";
import { decodeJwt, decodeProtectedHeader } from "jose";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { TOKEN_AUDIENCE } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import type { Informer } from "#kube/informer.ts";
import { type KubeObject, tokenReviews } from "#kube/resources.ts";
import { HttpError } from "./http.ts";

/** How long a review holds by itself, and how long it speaks for the key that signed the token. */
const REVIEW_MS = 60_000;
/** The longest that watches may prolong a review. The kubelet replaces a sidecar's token sooner. */
const LONGEST_MS = 3_600_000;
/** A watch that has been quiet for longer may have missed a deletion. */
const WATCH_MS = 30_000;
/** For the last records of a pod that was deleted by force, or whose service account went first. */
const GOODBYE_MS = 30_000;
/** A whole fleet comes to a replica that has just started. */
const REVIEWS = { atOnce: 32, waiting: 2000 };
const MAX_TOKENS = 50_000;
const EXTRA = "authentication.kubernetes.io/";

interface Ref {
  name: string;
  uid: string;
}

/** To whom the API server says that a token belongs. */
export interface Bearer {
  namespace: string;
  serviceAccount: Ref;
  pod: Ref;
}

interface Review<Holder> extends Bearer {
  holder: Holder;
  at: number;
  expiresAt: number;
  /** The token's issuer and signing key. */
  signer?: string;
}

type Watch = Pick<Informer<KubeObject>, "get" | "heardAt"> & {
  on(event: "change", listener: (now?: KubeObject, before?: KubeObject) => void): unknown;
};

export interface TokenPorts {
  kube: Pick<Kube, "create">;
  informers: { pods: Watch; serviceAccounts: Watch };
}

export const unauthorized = (message: string): HttpError => new HttpError(401, "unauthorized", message);

/**
 * Has the API server review each token once. It would change its answer only if the token expired, if its pod or
 * service account were deleted, or if its signing key were retired. So a review holds while the clock, two watches and
 * a recent review of any token from the same key rule those out. Where one of them cannot, the token is reviewed again.
 */
export class ReviewedTokens<Holder> {
  readonly #ports: TokenPorts;
  readonly #identify: (bearer: Bearer) => Promise<Holder>;
  readonly #reviews = new LRUCache<string, Review<Holder>>({ max: MAX_TOKENS });
  /** When a token of each signer last passed. */
  readonly #signers = new LRUCache<string, number>({ max: 100 });
  /** When each pod or service account left its watch, by uid. */
  readonly #deleted = new LRUCache<string, number>({ max: MAX_TOKENS });
  readonly #underWay = new Map<string, Promise<Holder>>();
  readonly #queue = new PQueue({ concurrency: REVIEWS.atOnce });

  constructor(ports: TokenPorts, identify: (bearer: Bearer) => Promise<Holder>) {
    this.#ports = ports;
    this.#identify = identify;
    for (const watch of [ports.informers.pods, ports.informers.serviceAccounts])
      watch.on("change", (now, before) => now || this.#deleted.set(before?.metadata.uid ?? "", Date.now()));
  }

  async admit(token: string, { isAccount }: { isAccount: boolean }): Promise<Holder> {
    const key = hash("sha256", token, "base64");
    const known = this.#reviews.get(key);
    if (known && (this.#holds(known) || (isAccount && this.#isLeaving(known)))) return known.holder;
    const underWay = this.#underWay.get(key);
    if (underWay) return underWay;
    if (!known && this.#queue.size >= REVIEWS.waiting)
      throw new HttpError(503, "operator-failed", "too many tokens are waiting for review");

    const turn = () => this.#renew(key, token, known);
    const holder = this.#queue.add(turn, { priority: known ? 1 : 0 }).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, holder);
    return holder;
  }

  async #renew(key: string, token: string, known?: Review<Holder>): Promise<Holder> {
    // While it waited, the review of another token may have spoken for its key.
    if (known && this.#holds(known)) return known.holder;
    try {
      const review = await this.#review(token);
      this.#reviews.set(key, review);
      return review.holder;
    } catch (error) {
      if (error instanceof HttpError && known && !this.#isLeaving(known)) this.#reviews.delete(key);
      throw error;
    }
  }

  #holds(review: Review<Holder>): boolean {
    const { at, expiresAt, signer, namespace, pod, serviceAccount } = review;
    const { informers } = this.#ports;
    const now = Date.now();
    if (now >= expiresAt || this.#deletedAt(review) >= at) return false;
    if (now - at < REVIEW_MS) return true;
    return (
      signer !== undefined &&
      now - (this.#signers.get(signer) ?? 0) < REVIEW_MS &&
      showsAlive(informers.pods, namespace, pod) &&
      showsAlive(informers.serviceAccounts, namespace, serviceAccount)
    );
  }

  #isLeaving(review: Review<Holder>): boolean {
    return Date.now() < Math.min(review.expiresAt, this.#deletedAt(review) + GOODBYE_MS);
  }

  #deletedAt({ pod, serviceAccount }: Bearer): number {
    return Math.max(this.#deleted.get(pod.uid) ?? 0, this.#deleted.get(serviceAccount.uid) ?? 0);
  }

  async #review(token: string): Promise<Review<Holder>> {
    const at = Date.now();
    const bearer = await askApiServer(this.#ports.kube, token);
    // The API server itself remembers a good token for some seconds.
    if (this.#deleted.has(bearer.serviceAccount.uid)) throw unauthorized("the token's service account is gone");
    // The review has checked the signature over these.
    const [{ kid }, { iss, exp = 0 }] = [decodeProtectedHeader(token), decodeJwt(token)];
    const signer = kid ? `${kid} ${iss}` : undefined;
    if (signer) this.#signers.set(signer, at);
    const expiresAt = Math.min(exp * 1000, at + LONGEST_MS);
    return { holder: await this.#identify(bearer), at, expiresAt, signer, ...bearer };
  }
}

/** The API server refuses the token of an object that is slow to go, so one that is being deleted does not count. */
function showsAlive(watch: Watch, namespace: string, { name, uid }: Ref): boolean {
  const metadata = watch.get(namespace, name)?.metadata;
  return Date.now() - watch.heardAt < WATCH_MS && metadata?.uid === uid && !metadata.deletionTimestamp;
}

async function askApiServer(kube: TokenPorts["kube"], token: string): Promise<Bearer> {
  const { status } = await kube.create(tokenReviews(), { spec: { token, audiences: [TOKEN_AUDIENCE] } });
  // A token that is not bound to an audience passes the review too, and says so only here.
  if (!status.authenticated || !status.audiences?.includes(TOKEN_AUDIENCE)) {
    throw unauthorized(`the token is not valid for the audience ${TOKEN_AUDIENCE}`);
  }
  const { username, uid: accountUid = "", extra } = status.user;
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  const [[name] = [], [uid] = []] = ["pod-name", "pod-uid"].map((key) => extra?.[EXTRA + key]);
  if (!namespace || !account || !name || !uid) throw unauthorized("the token is not bound to a pod");
  return { namespace, serviceAccount: { name: account, uid: accountUid }, pod: { name, uid } };
}
