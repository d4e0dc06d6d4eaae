import { type Token, tokenKey } from "#core/contract/token.ts";
import type { ContinuationPort, GrantPort, TokenPort, WaitingPort } from "#operator/approvals/ports.ts";

const slotKey = ({ origin, argumentDigest, tier, require = undefined }) =>
  tokenKey(origin, argumentDigest, tier, require);
const rightsKey = (origin, digest) => `rights:${JSON.stringify(origin)}:${digest}`;

/** What the scripts of operator/store do in Redis, over a map. No token in it expires. */
export class MemoryStore {
  /** While this is set, every operation fails with it. */
  failure: string | undefined;
  #data = new Map();
  #epoch = 1;

  get epoch() {
    return `epoch-${this.#epoch}`;
  }

  /** Gives the way back to this moment, which begins a new epoch, as a restore or a failover does. */
  backUp() {
    const copy = structuredClone(this.#data);
    return () => {
      this.#data = structuredClone(copy);
      this.#epoch++;
    };
  }

  /** As a sidecar's GETDEL, which leaves the epoch and the expiry for it to check. */
  take(origin, argumentDigest, tier, require = undefined): Token | undefined {
    const key = slotKey({ origin, argumentDigest, tier, require });
    const token = this.#data.get(key);
    this.#data.delete(key);
    return token;
  }

  isFirst = this.#atomic((key) => !this.#data.has(key) && Boolean(this.#data.set(key, true)));

  tokens: TokenPort = {
    writableEpoch: this.#atomic(() => this.epoch),
    look: this.#atomic((token) => this.#step("look", token)),
    mint: this.#atomic((token) => this.#step("mint", token)),
    retire: this.#atomic((token) => this.#step("retire", token)),
    release: this.#atomic((token, now) => {
      const before = this.#step("look", token);
      if (before.state === "ready" && !before.releasedAt)
        this.#data.set(`released:${token.approval.uid}`, now.toISOString());
      return before;
    }),
    list: this.#atomic(() =>
      [...this.#data].filter(([key]) => key.startsWith("cb4a:token:")).map(([, token]) => token),
    ),
  };

  grants: GrantPort = {
    spend: this.#atomic((grants, count) => {
      const exhausted = grants.find((grant) => {
        const counts = this.#counts(grant);
        return !counts || Math.max(counts.uses, counts[count]) >= grant.spec.decision.maxUses;
      });
      if (exhausted) return exhausted;
      for (const grant of grants) this.#data.set(`${count}:${grant.metadata.uid}`, this.#counts(grant)[count] + 1);
      return undefined;
    }),
    counts: this.#atomic((grant) => this.#counts(grant)),
  };

  continuations: ContinuationPort = {
    open: this.#atomic((origin, digest, right) => {
      const key = rightsKey(origin, digest);
      this.#data.set(key, { [right.id]: { ...right }, ...this.#data.get(key) });
      return !this.#data.get(key)[right.id].used;
    }),
    list: this.#atomic((origin, digest) =>
      structuredClone(Object.values(this.#data.get(rightsKey(origin, digest)) ?? {})),
    ),
    take: this.#atomic((origin, digest, id) => {
      const right = this.#data.get(rightsKey(origin, digest))?.[id];
      if (right?.used) return "spent";
      if (right?.epoch !== this.epoch) return "lost";
      right.used = true;
      return "taken";
    }),
  };

  /** Its members lapse by this clock. */
  waiting = (clock): WaitingPort => ({
    mark: this.#atomic((uids, keepMs) => {
      for (const uid of uids) this.#data.set(`waiting:${uid}`, +clock.now() + keepMs);
    }),
    list: this.#atomic(() =>
      [...this.#data].flatMap(([key, until]) => (until > clock.now() && /^waiting:(.*)/.exec(key)?.[1]) || []),
    ),
  });

  #atomic(operation) {
    return async (...args) => {
      if (this.failure) throw new Error(this.failure);
      return operation(...args);
    };
  }

  #counts({ metadata: { uid }, spec, status }) {
    if (spec.decision.maxUses && status.token.epoch !== this.epoch) return undefined;
    return { uses: this.#data.get(`uses:${uid}`) ?? 0, releases: this.#data.get(`releases:${uid}`) ?? 0 };
  }

  #step(step, token) {
    return { state: this.#advance(step, token), releasedAt: this.#data.get(`released:${token.approval.uid}`) };
  }

  #advance(step, token) {
    if (token.epoch !== this.epoch) return "lost";
    const [marker, slot] = [`marker:${token.approval.uid}`, slotKey(token)];
    const [mark, occupant] = [this.#data.get(marker), this.#data.get(slot)];
    const isInSlot = occupant?.approval.uid === token.approval.uid;
    if (mark === "retired") return "retired";
    if (mark === "minted" && !isInSlot) return "taken";
    if (step === "retire") {
      if (isInSlot) this.#data.delete(slot);
      this.#data.set(marker, "retired");
      return "retired";
    }
    if (mark === "minted") return "ready";
    if (!mark && step !== "mint") return "absent";
    if (occupant?.epoch === this.epoch) this.#data.set(marker, "queued");
    else this.#data.set(marker, "minted").set(slot, token);
    return "ready";
  }
}
