import { setMaxListeners } from "node:events";
import type { GapTracker } from "./audit/gap-tracker.ts";
import { ChatNotifier } from "./chat/notifier.ts";
import type { Receivers } from "./chat/receivers.ts";
import type { Replies } from "./chat/replies.ts";
import type { Workloads } from "./cluster/workloads.ts";
import { ApprovalController } from "./controllers/approvals.ts";
import { reportHealth } from "./controllers/health.ts";
import { PolicyController } from "./controllers/policies.ts";
import { PolicyCoverage } from "./controllers/policy-coverage.ts";
import { raiseSuggestions, sendDigests } from "./controllers/reminders.ts";
import { repeat } from "./repeat.ts";
import type { Services } from "./services.ts";

const SECOND = 1000;

interface Helpers {
  workloads: Workloads;
  receivers: Receivers;
  replies: Replies;
  gaps: GapTracker;
}

/** What only the leading replica does, until the signal ends its term. */
export function lead(services: Services, { workloads, receivers, replies, gaps }: Helpers, signal: AbortSignal): void {
  setMaxListeners(0, signal);
  const term = { signal, log: services.log };
  const census = new PolicyCoverage(services);
  new ApprovalController(services, workloads, signal);
  new PolicyController(services, census, signal);
  new ChatNotifier(services, receivers, signal);
  gaps.watchForSilence(signal);
  for (const receiver of receivers.all) void replies.listen(receiver, signal);

  void repeat("the health report", 5 * SECOND, term, () => reportHealth(services, census, receivers));
  void repeat("the probe of chat services", 60 * SECOND, term, () => receivers.probe());
  void repeat("the sweep of old records", 60 * SECOND, term, () => services.stores.audit.sweep());
  void repeat("the review digest", 60 * SECOND, term, () => sendDigests(services));
  void repeat("the search for suggestions", 300 * SECOND, term, () => raiseSuggestions(services));
}
