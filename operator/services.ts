import type { Kube } from "#kube/client.ts";
import type { Log } from "#runtime/log.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import type { Announcer } from "./announcer.ts";
import type { Informers } from "./cluster/informers.ts";
import type { Keys } from "./cluster/keys.ts";
import type { PolicyStore } from "./cluster/policy-store.ts";
import type { OperatorMetrics } from "./metrics.ts";
import type { Semantic } from "./semantic/semantic.ts";
import type { Settings } from "./settings.ts";
import type { Stores } from "./store/stores.ts";

/** What the operator's parts share. Each part names the ones that it uses. */
export interface Services {
  settings: Settings;
  kube: Kube;
  keys: Keys;
  informers: Informers;
  policyStore: PolicyStore;
  stores: Stores;
  announcer: Announcer;
  metrics: OperatorMetrics;
  log: Log;
  semantic?: Semantic;
  telemetry?: Telemetry;
}

export type Using<Name extends keyof Services> = Pick<Services, Name>;
