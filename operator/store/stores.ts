import type { Redis } from "ioredis";
import type { AuditStore } from "./audit-store.ts";
import type { Fleet } from "./fleet.ts";
import type { Grants } from "./grants.ts";
import type { Memos } from "./memos.ts";
import type { Reviews } from "./reviews.ts";
import type { RunStore } from "./run-store.ts";
import type { SidecarUsers } from "./sidecar-users.ts";
import type { TokenStore } from "./tokens.ts";

/** All that the operator keeps in Redis. */
export interface Stores {
  redis: Redis;
  tokens: TokenStore;
  grants: Grants;
  audit: AuditStore;
  reviews: Reviews;
  runs: RunStore;
  fleet: Fleet;
  memos: Memos;
  users: SidecarUsers;
}
