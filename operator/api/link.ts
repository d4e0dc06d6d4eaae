import express, { Router } from "express";
import { parseInput } from "#core/contract/errors.ts";
import { CountRequest } from "#core/contract/limit.ts";
import { PolicyReport, REPORTS_HEADER, ROUTES } from "#core/contract/link.ts";
import { Question } from "#core/contract/opinion.ts";
import { hasUnjudgedReply, type RecordBatch, SidecarStart } from "#core/contract/record.ts";
import { visible } from "#core/contract/text.ts";
import type { Log } from "#runtime/log.ts";
import type { ApprovalApi } from "../approvals/routes.ts";
import type { GapTracker } from "../audit/gap-tracker.ts";
import { noteUnjudged } from "../audit/unjudged-replies.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { RecordWriter } from "../database/record-writer.ts";
import type { EventPublisher } from "../event-publisher.ts";
import { namespaceObject } from "../event-publisher.ts";
import { countCall } from "../limits/count.ts";
import type { OperatorMetrics } from "../metrics.ts";
import type { Semantic } from "../semantic/semantic.ts";
import type { LimitCounts } from "../store/limit-counts.ts";
import type { PolicyReports } from "../store/policy-reports.ts";
import type { RecentSet } from "../store/recent.ts";
import type { SharedCache } from "../store/shared-cache.ts";
import { batchIntake, MAX_BODY_BYTES } from "./batch-intake.ts";
import { Connections } from "./connections.ts";
import { caller, type Identities, type Identity } from "./identity.ts";
import type { Snapshots } from "./snapshots.ts";
import { readReports } from "./stream-reports.ts";

/** These tell what has happened, and ask for nothing. */
const ACCOUNTS: string[] = [ROUTES.records, ROUTES.executions];

interface Ports {
  log: Log;
  identities: Pick<Identities, "authenticate">;
  snapshots: Pick<Snapshots, "subscribe">;
  gaps: Pick<GapTracker, "listen" | "receive">;
  policyStore: Pick<PolicyStore, "routesIn" | "forPod">;
  publisher: Pick<EventPublisher, "announce">;
  metrics: Pick<OperatorMetrics, "calls" | "opinions" | "unjudgedReplies">;
  semantic?: Pick<Semantic, "ask">;
  stores: {
    trail: { writer: Pick<RecordWriter, "append" | "checkRoom"> };
    policyReports: Pick<PolicyReports, "confirm">;
    cache: Pick<SharedCache, "isFirst">;
    unjudged: RecentSet;
    limits: Pick<LimitCounts, "count">;
  };
}

/** The API that sidecars call. */
export function linkRoutes(ports: Ports, approvals: ApprovalApi): Router {
  const { identities, snapshots, gaps, stores, semantic, metrics } = ports;
  const connections = new Connections();
  const confirm = (identity: Identity, { policies }: PolicyReport): void =>
    stores.policyReports.confirm(identity.pod().metadata.uid ?? "", policies);
  return Router()
    .use(connections.limit)
    .use(async (request, response, next) => {
      const isAccount = ACCOUNTS.includes(request.path);
      response.locals.identity = await identities.authenticate(request.headers.authorization, { isAccount });
      next();
    })
    .post(
      ROUTES.records,
      batchIntake(stores.trail.writer, async (batch, response) => {
        await approvals.noteRecords(response, batch);
        await storeRecords(ports, caller(response), batch);
        await gaps.receive(caller(response), batch);
        response.json({});
      }),
    )
    .use(express.json({ limit: MAX_BODY_BYTES }))
    .get(ROUTES.snapshots, (request, response) => {
      const identity = caller(response);
      const start = parseInput(SidecarStart.shape.id.optional(), request.query.start);
      connections.exempt(request);
      if (start) gaps.listen(identity, start, response);
      response.type("application/jsonl").set(REPORTS_HEADER, "true");
      snapshots.subscribe(identity, response, { isFirstRelease: !start });
      readReports(
        request,
        (report) => confirm(identity, report),
        (cause) => ports.log.warn({ ...identity.origin, cause }, "a sidecar's report cannot be read"),
      );
    })
    .post(ROUTES.standing, ({ body }, response) => {
      confirm(caller(response), parseInput(PolicyReport, body));
      response.json({});
    })
    .use(approvals.routes)
    .post(ROUTES.counts, async ({ body }, response) => {
      const identity = caller(response);
      const policies = ports.policyStore.forPod(identity.pod());
      response.json(await countCall(stores.limits, identity.origin, policies, parseInput(CountRequest, body)));
    })
    .post(ROUTES.opinions, async ({ body }, response) => {
      const opinion = (await semantic?.ask(caller(response).origin.namespace, parseInput(Question, body))) ?? "unsure";
      metrics.opinions.inc({ opinion });
      response.json(opinion);
    });
}

async function storeRecords(
  { stores, metrics, publisher, policyStore }: Ports,
  identity: Identity,
  { id, records }: RecordBatch,
): Promise<void> {
  const { origin } = identity;
  const unjudged = records.filter((record) => record.kind === "call").filter(hasUnjudgedReply);
  if (unjudged.length > 0) await noteUnjudged(stores.unjudged, origin, unjudged);
  if (!(await stores.trail.writer.append({ ...origin, pod: identity.pod().metadata.name }, records, id))) return;
  metrics.unjudgedReplies.inc(unjudged.length);
  for (const record of records) {
    if (record.kind === "call") metrics.calls.inc({ tier: record.call.tier, action: record.action });
    if (record.kind !== "note" || record.topic !== "escalation") continue;
    if (!(await stores.cache.isFirst(`escalated:${origin.namespace}/${origin.workload}`, 60_000))) continue;
    const message = `A call of ${origin.workload} has run, and then ${visible(record.text)}. See kubectl cb4a review -n ${origin.namespace}.`;
    publisher.announce(
      namespaceObject(origin.namespace),
      { reason: "CallEscalated", message, warning: true },
      policyStore.routesIn(origin.namespace),
    );
  }
}
