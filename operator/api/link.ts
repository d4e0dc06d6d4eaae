import { randomUUID } from "node:crypto";
import express, { Router } from "express";
import type { AuditRecord } from "#core/audit/entry.ts";
import { parseInput } from "#core/contract/errors.ts";
import { PolicyReport, ROUTES } from "#core/contract/link.ts";
import { Question } from "#core/contract/opinion.ts";
import { RecordBatch } from "#core/contract/record.ts";
import { visible } from "#core/contract/text.ts";
import { namespaceObject } from "../announcer.ts";
import type { Services } from "../services.ts";
import { caller, type Identities, type Identity } from "./identity.ts";
import type { Snapshots } from "./snapshots.ts";

const MAX_BODY = "2mb";

/** The API that sidecars call. */
export function linkRoutes(
  services: Services,
  identities: Identities,
  snapshots: Snapshots,
  approvals: Router,
): Router {
  const { stores, semantic, metrics } = services;
  return Router()
    .use(async (request, response, next) => {
      response.locals.identity = await identities.of(request.headers.authorization);
      next();
    })
    .use(express.json({ limit: MAX_BODY }))
    .get(ROUTES.snapshots, (_request, response) =>
      snapshots.follow(caller(response), response.type("application/jsonl")),
    )
    .post(ROUTES.standing, async ({ body }, response) => {
      await stores.fleet.confirm(caller(response).pod().metadata.uid ?? "", parseInput(PolicyReport, body).policies);
      response.json({});
    })
    .use(approvals)
    .post(ROUTES.records, async ({ body }, response) => {
      await store(services, caller(response), parseInput(RecordBatch, body));
      response.json({});
    })
    .post(ROUTES.opinions, async ({ body }, response) => {
      const opinion = (await semantic?.ask(caller(response).origin.namespace, parseInput(Question, body))) ?? "unsure";
      metrics.opinions.inc({ opinion });
      response.json(opinion);
    });
}

async function store(
  { stores, metrics, announcer, policyStore }: Services,
  identity: Identity,
  { id, records, gaps }: RecordBatch,
): Promise<void> {
  const { origin } = identity;
  const gap: AuditRecord[] =
    gaps > 0 ? [{ kind: "gap", id: randomUUID(), at: new Date().toISOString(), count: gaps }] : [];
  if (!(await stores.audit.append({ ...origin, pod: identity.pod().metadata.name }, [...gap, ...records], id))) return;
  metrics.recordGaps.inc(gaps);
  for (const record of records) {
    if (record.kind === "call") metrics.calls.inc({ tier: record.call.tier, action: record.action });
    if (record.kind !== "note" || record.topic !== "escalation") continue;
    if (!(await stores.memos.isFirst(`escalated:${origin.namespace}/${origin.workload}`, 60_000))) continue;
    const message = `A call of ${origin.workload} has run, and then ${visible(record.text)}. See kubectl cb4a review -n ${origin.namespace}.`;
    announcer.announce(
      namespaceObject(origin.namespace),
      { reason: "CallEscalated", message, warning: true },
      policyStore.routesIn(origin.namespace),
    );
  }
}
