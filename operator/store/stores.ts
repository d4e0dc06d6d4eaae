import type { Redis } from "ioredis";
import type { Fleet } from "./fleet.ts";
import type { Grants } from "./grants.ts";
import type { Journal } from "./journal.ts";
import type { Memos } from "./memos.ts";
import type { Reviews } from "./reviews.ts";
import type { SidecarUsers } from "./sidecar-users.ts";
import type { Tokens } from "./tokens.ts";

/** All that the operator keeps in Redis. */
export interface Stores {
  redis: Redis;
  tokens: Tokens;
  grants: Grants;
  journal: Journal;
  reviews: Reviews;
  fleet: Fleet;
  memos: Memos;
  users: SidecarUsers;
}
