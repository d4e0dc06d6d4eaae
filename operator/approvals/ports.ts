import type { TokenState } from "#core/approval/state.ts";
import type { DigestKey } from "#core/contract/digest.ts";
import type { Token } from "#core/contract/token.ts";
import type { ApprovalStatus, ToolApproval } from "#crds/approval.ts";
import type { ApprovalRequest } from "#crds/request.ts";
import type { Digest, Origin, Tier } from "#crds/scalars.ts";
import type { Clock } from "#runtime/clock.ts";

/** All that the life of an approval touches. `adapters.ts` builds it on Kubernetes and Redis, and tests in memory. */
export interface ApprovalPorts {
  approvals: ApprovalRepository;
  tokens: TokenPort;
  grants: GrantPort;
  continuations: ContinuationPort;
  waiting: WaitingPort;
  /** True for the first caller only, across replicas. */
  isFirst(key: string, keepMs: number): Promise<boolean>;
  digestKey(namespace: string): DigestKey;
  clock: Clock;
}

export type ChangeListener = (now: ToolApproval | undefined, before: ToolApproval | undefined) => void;

export interface ApprovalRepository {
  /** `cached` and `list` read a copy that may be a moment behind. */
  cached(namespace: string, name: string): ToolApproval | undefined;
  list(namespace: string): ToolApproval[];
  follow(signal: AbortSignal, listener: ChangeListener): void;
  fetch(namespace: string, name: string): Promise<ToolApproval | undefined>;
  /** Gives the existing one where the name is taken. */
  create(name: string, request: ApprovalRequest): Promise<{ approval: ToolApproval; created: boolean }>;
  /** Revokes it in the name of `by`, or else of the agent. Absent if it has changed since it was read. */
  withdraw(approval: ToolApproval, by?: string): Promise<ToolApproval | undefined>;
  /** Fails if it has changed since it was read. */
  replaceStatus(approval: ToolApproval, status: ApprovalStatus): Promise<ToolApproval>;
  /** A field that is `null` is removed. */
  patchStatus(
    approval: ToolApproval,
    fields: { [Field in keyof ApprovalStatus]: ApprovalStatus[Field] | null },
  ): Promise<ToolApproval>;
  delete(approval: ToolApproval): Promise<void>;
}

export interface StoredToken {
  state: TokenState;
  /** When a model's proposal was handed to the agent on the strength of it. */
  releasedAt?: string;
}

/** Each method is one atomic step. */
export interface TokenPort {
  /** The store's incarnation. Throws if it is not fit to hold tokens, or has no room for one. */
  writableEpoch(): Promise<string>;
  look(token: Token): Promise<StoredToken>;
  /** Call this only after the token's epoch and expiry are in the approval's status. */
  mint(token: Token): Promise<StoredToken>;
  /** Takes a token back, unless a sidecar was first. */
  retire(token: Token): Promise<StoredToken>;
  /** Marks a ready token as released. It gives what was there before, so only one caller sees no `releasedAt`. */
  release(token: Token, now: Date): Promise<StoredToken>;
  /** The tokens that a sidecar could take. */
  list(): Promise<Token[]>;
}

export interface GrantCounts {
  uses: number;
  releases: number;
}

export interface GrantPort {
  /** Adds one to this count of every grant. If one of them has none left, it gives that grant and counts nothing. */
  spend(grants: ToolApproval[], count: keyof GrantCounts): Promise<ToolApproval | undefined>;
  /** Absent for a limited grant in another epoch, where the counts may have gone back. */
  counts(grant: ToolApproval): Promise<GrantCounts | undefined>;
}

/** The right to continue one call, once. */
export interface ContinuationRight {
  id: string;
  parent: { name: string; uid: string };
  tier: Tier;
  openedAt: string;
  expiresAt: string;
  /** The only incarnation of the store in which it can be used. */
  epoch: string;
  used?: boolean;
}

export interface ContinuationPort {
  /** Changes nothing where the id is known. True if the right is unused. */
  open(origin: Origin, digest: Digest, right: ContinuationRight): Promise<boolean>;
  list(origin: Origin, digest: Digest): Promise<ContinuationRight[]>;
  /** It is `taken` for one caller only, and `lost` in another epoch. */
  take(origin: Origin, digest: Digest, id: string): Promise<"taken" | "spent" | "lost">;
}

/** The uids of the requests for which a sidecar has lately been waiting. */
export interface WaitingPort {
  mark(uids: string[], keepMs: number): Promise<void>;
  list(): Promise<string[]>;
}

/** The sidecar that is asking. */
export interface Caller {
  origin: Origin;
  pod: string;
  /** What its policies say about a new request. */
  terms(): {
    windowMs: number;
    tokenTtlMs: number;
    refusalTtlMs: number;
    holdMs: number;
    notify: ApprovalRequest["notify"];
  };
}
