import { Router } from "express";
import * as z from "zod";
import { parseInput } from "#core/contract/errors.ts";
import { ExecutionReport, ROUTES } from "#core/contract/link.ts";
import { ShownCall } from "#crds/request.ts";
import { caller } from "../api/identity.ts";
import type { Dependencies } from "./dependencies.ts";
import { ApprovalService } from "./service.ts";

const WaitQuery = z.object({ waitSeconds: z.coerce.number().min(0).max(60).default(0) });

/** Where sidecars bring their gated calls. Every replica serves these until the signal aborts. */
export async function approvalRoutes(services: Dependencies, _signal: AbortSignal): Promise<Router> {
  const service = new ApprovalService(services);
  return Router()
    .post(ROUTES.requests, async (request, response) => {
      const call = parseInput(ShownCall, request.body);
      const span = services.telemetry?.span("cb4a.request", request.get("traceparent"));
      const attributes = { "cb4a.trace_id": call.traceId, "cb4a.tier": call.tier };
      const answer = await service.request(caller(response), call).catch((error) => {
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
      response.json(await service.wait(caller(response), params.name as string, patience.signal));
    })
    .delete(`${ROUTES.requests}/:name`, async ({ params }, response) => {
      response.json(await service.withdraw(caller(response), params.name as string));
    })
    .post(ROUTES.executions, async ({ body }, response) => {
      await service.report(caller(response), parseInput(ExecutionReport, body));
      response.json({});
    });
}
