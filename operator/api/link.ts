import { randomUUID } from "node:crypto";
import express, { type Response, Router } from "express";
import * as z from "zod";
import type { AuditRecord } from "#core/audit/entry.ts";
import { parseInput } from "#core/contract/errors.ts";
import { ExecutionReport, ROUTES, StandingReport } from "#core/contract/link.ts";
import { Question } from "#core/contract/opinion.ts";
import { RecordBatch } from "#core/contract/record.ts";
import { visible } from "#core/contract/text.ts";
import { ShownCall } from "#crds/request.ts";
import { namespaceObject } from "../announcer.ts";
import { Desk } from "../approvals/desk.ts";
import type { Services } from "../services.ts";
import type { Identities, Identity } from "./identity.ts";
import type { Snapshots } from "./snapshots.ts";

const MAX_BODY = "2mb";
const WaitQuery = z.object({ waitSeconds: z.coerce.number().min(0).max(60).default(0) });

const identityOf = (response: Response): Identity => response.locals.identity;

/** The API that sidecars call. */
export function linkRoutes(services: Services, identities: Identities, snapshots: Snapshots): Router {
  const { stores, semantic, metrics, telemetry } = services;
  const desk = new Desk(services);
  return Router()
    .use(async (request, response, next) => {
      response.locals.identity = await identities.of(request.headers.authorization);
      next();
    })
    .use(express.json({ limit: MAX_BODY }))
    .get(ROUTES.snapshots, (_request, response) =>
      snapshots.follow(identityOf(response), response.type("application/jsonl")),
    )
    .post(ROUTES.standing, async ({ body }, response) => {
      await stores.fleet.confirm(
        identityOf(response).pod().metadata.uid ?? "",
        parseInput(StandingReport, body).policies,
      );
      response.json({});
    })
    .post(ROUTES.requests, async (request, response) => {
      const call = parseInput(ShownCall, request.body);
      const span = telemetry?.span("cb4a.request", request.get("traceparent"));
      const attributes = { "cb4a.trace_id": call.traceId, "cb4a.tier": call.tier };
      const answer = await desk.request(identityOf(response), call).catch((error) => {
        span?.end(attributes, true);
        throw error;
      });
      span?.end({ ...attributes, "cb4a.approval": answer.approval.name, "cb4a.answer": answer.state });
      response.json(answer);
    })
    .get(`${ROUTES.requests}/:name`, async ({ params, query }, response) => {
      const patience = new AbortController();
      const timer = setTimeout(() => patience.abort(), parseInput(WaitQuery, query).waitSeconds * 1000);
      response.once("close", () => {
        clearTimeout(timer);
        patience.abort();
      });
      response.json(await desk.wait(identityOf(response), params.name as string, patience.signal));
    })
    .delete(`${ROUTES.requests}/:name`, async ({ params }, response) => {
      response.json(await desk.withdraw(identityOf(response), params.name as string));
    })
    .post(ROUTES.executions, async ({ body }, response) => {
      await desk.report(identityOf(response), parseInput(ExecutionReport, body));
      response.json({});
    })
    .post(ROUTES.records, async ({ body }, response) => {
      await store(services, identityOf(response), parseInput(RecordBatch, body));
      response.json({});
    })
    .post(ROUTES.opinions, async ({ body }, response) => {
      const opinion =
        (await semantic?.ask(identityOf(response).origin.namespace, parseInput(Question, body))) ?? "unsure";
      metrics.opinions.inc({ opinion });
      response.json(opinion);
    });
}

async function store(
  { stores, metrics, announcer, book }: Services,
  identity: Identity,
  { id, records, gaps }: RecordBatch,
): Promise<void> {
  const { origin } = identity;
  const gap: AuditRecord[] =
    gaps > 0 ? [{ kind: "gap", id: randomUUID(), at: new Date().toISOString(), count: gaps }] : [];
  if (!(await stores.journal.append({ ...origin, pod: identity.pod().metadata.name }, [...gap, ...records], id)))
    return;
  metrics.recordGaps.inc(gaps);
  for (const record of records) {
    if (record.kind === "call") metrics.calls.inc({ tier: record.call.tier, action: record.action });
    if (record.kind !== "note" || record.topic !== "escalation") continue;
    if (!(await stores.memos.isFirst(`escalated:${origin.namespace}/${origin.workload}`, 60_000))) continue;
    const message = `A call of ${origin.workload} has run, and then ${visible(record.text)}. See kubectl cb4a review -n ${origin.namespace}.`;
    announcer.announce(
      namespaceObject(origin.namespace),
      { reason: "CallEscalated", message, warning: true },
      book.routesIn(origin.namespace),
    );
  }
}
