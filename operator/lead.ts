import { setMaxListeners } from "node:events";
import { ChatNotifier } from "./chat/notifier.ts";
import { ApprovalController } from "./controllers/approvals.ts";
import { reportHealth } from "./controllers/health.ts";
import { PolicyController } from "./controllers/policies.ts";
import { PolicyCoverage } from "./controllers/policy-coverage.ts";
import { raiseSuggestions, sendDigests } from "./controllers/reminders.ts";
import { carryOver } from "./database/carry-over.ts";
import { Retention } from "./database/retention.ts";
import { mergeNewTerms } from "./database/term-index.ts";
import { FreezeController } from "./freezes/controller.ts";
import type { Parts } from "./parts.ts";
import { repeat } from "./repeat.ts";

const SECOND = 1000;

/** What only the leading replica does, until the signal ends its term. */
export function lead(parts: Parts, signal: AbortSignal): void {
  const { workloads, receivers, chatDecisions, gaps, stores } = parts;
  setMaxListeners(0, signal);
  const term = { signal, log: parts.log };
  const retention = new Retention(stores.trail, parts);
  const coverage = new PolicyCoverage(parts);
  new ApprovalController(parts, workloads, signal);
  new PolicyController(parts, coverage, signal);
  new FreezeController(parts, signal);
  new ChatNotifier(parts, receivers, signal);
  for (const receiver of receivers.all) void chatDecisions.listen(receiver, signal);

  void repeat("the health report", 5 * SECOND, term, () => reportHealth(parts, coverage, receivers));
  void repeat("the search for silent sidecars", SECOND, term, gaps.searchForSilence());
  void repeat("the probe of chat services", 60 * SECOND, term, () => receivers.probe());
  void repeat("the delivery of waiting records", SECOND / 10, term, async () => {
    // In this order, so that a phase which the first release has recorded is not recorded again.
    await carryOver(parts, signal);
    await stores.outbox.deliver(stores.trail.writer);
  });
  void repeat("the indexing of new records", SECOND, term, () => stores.trail.database.write(mergeNewTerms));
  void repeat("the sweep of old records", 10 * SECOND, term, () => retention.sweep());
  void repeat("the sweep of unused OAuth grants", 3600 * SECOND, term, () => parts.oauthGrants.sweep());
  void repeat("the review digest", 60 * SECOND, term, () => sendDigests(parts));
  void repeat("the search for suggestions", 300 * SECOND, term, () => raiseSuggestions(parts));
}
