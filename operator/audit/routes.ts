import express, { type Request, Router } from "express";
import * as z from "zod";
import { ReviewRequest } from "#core/audit/entry.ts";
import { computeStats } from "#core/audit/stats.ts";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { redactText } from "#core/detect/redact.ts";
import { AUDIT_GROUP, VERSION } from "#crds/names.ts";
import { Timestamp } from "#crds/scalars.ts";
import { AUDIT_VERSION } from "#kube/resources.ts";
import { HttpError } from "../api/http.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import { limitUsage, type UsagePorts } from "../limits/usage.ts";
import type { AuditStore } from "../store/audit-store.ts";
import type { ReviewQueue } from "../store/review-queue.ts";
import { type ExplanationPorts, explainWorkload } from "./explanations.ts";
import type { FrontProxy } from "./front-proxy.ts";
import { AUDIT_STREAMS, pageOfRecords, suggestionsIn, traceStages } from "./queries.ts";

const MAX_PAGE = 1000;
const FIELDS = ["kind", "workload", "pod", "traceId", "approval", "tier", "tool", "session", "action"];

/** None has `delete`, so the namespace controller leaves them alone. */
const RESOURCES = {
  records: { kind: "Record", verbs: ["list"] },
  traces: { kind: "Trace", verbs: ["get"] },
  reviews: { kind: "Review", verbs: ["list", "create"] },
  statistics: { kind: "Statistic", verbs: ["list"] },
  explanations: { kind: "Explanation", verbs: ["list"] },
  suggestions: { kind: "Suggestion", verbs: ["list"] },
};
type Resource = keyof typeof RESOURCES;

const ListQuery = z.object({
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .default(MAX_PAGE)
    .transform((limit) => Math.min(limit, MAX_PAGE)),
  continue: z.string().optional(),
  fieldSelector: z.string().optional(),
  since: Timestamp.transform(Date.parse).optional(),
});
const ExplanationQuery = z.object({ workload: z.string().min(1).max(512).optional() });
const Cursor = z.record(z.string(), z.string().regex(/^\d+-\d+$/));

const apiObject = (resource: Resource, namespace: string, name: string, body: object, creationTimestamp?: string) => ({
  apiVersion: AUDIT_VERSION,
  kind: RESOURCES[resource].kind,
  metadata: { namespace, name, creationTimestamp },
  ...body,
});

const apiList = (resource: Resource, items: object[], next?: string) => ({
  apiVersion: AUDIT_VERSION,
  kind: `${RESOURCES[resource].kind}List`,
  metadata: { continue: next },
  items,
});

interface Ports extends ExplanationPorts {
  policyStore: Pick<PolicyStore, "in" | "forPod" | "all">;
  stores: UsagePorts["stores"] & {
    audit: Pick<AuditStore, "namespaces" | "entries" | "read">;
    reviews: Pick<ReviewQueue, "waiting" | "settle" | "dropped">;
  };
}

/** `audit.cb4a.io`. The API server applies RBAC to the path before it calls, so each route serves only what its path names. */
export function auditRoutes(ports: Ports, frontProxy: FrontProxy): Router {
  const { audit, reviews } = ports.stores;
  const base = `/apis/${AUDIT_VERSION}`;
  const paths = (resource: Resource) => [`${base}/namespaces/:namespace/${resource}`, `${base}/${resource}`];
  const requestedNamespaces = async ({ params }: Request): Promise<string[]> =>
    params.namespace ? [params.namespace as string] : audit.namespaces();
  const eachNamespace = async (request: Request, itemsIn: (namespace: string) => Promise<object[]>) => {
    const items: object[] = [];
    for (const namespace of await requestedNamespaces(request)) items.push(...(await itemsIn(namespace)));
    return items;
  };

  return Router({ caseSensitive: true, strict: true })
    .use("/apis", (request, response, next) => {
      response.locals.user = frontProxy.authenticate(request);
      next();
    })
    .get(`/apis/${AUDIT_GROUP}`, (_request, response) => {
      const version = { groupVersion: AUDIT_VERSION, version: VERSION };
      response.json({
        apiVersion: "v1",
        kind: "APIGroup",
        name: AUDIT_GROUP,
        versions: [version],
        preferredVersion: version,
      });
    })
    .get(base, (_request, response) => {
      const resources = Object.entries(RESOURCES).map(([name, rest]) => ({
        name,
        singularName: rest.kind.toLowerCase(),
        namespaced: true,
        ...rest,
      }));
      response.json({ apiVersion: "v1", kind: "APIResourceList", groupVersion: AUDIT_VERSION, resources });
    })
    .get(paths("records"), async (request, response) => {
      const { limit, since: sinceMs, fieldSelector, continue: token } = parseInput(ListQuery, request.query);
      const from = token ? parseInput(Cursor, parseJson(Buffer.from(token, "base64url").toString())) : {};
      const query = {
        namespaces: await requestedNamespaces(request),
        fields: parseFieldSelector(fieldSelector),
        sinceMs,
        limit,
        cursor: from,
      };
      const { entries, cursor } = await pageOfRecords(audit, query);
      const items = entries.map((entry) =>
        apiObject("records", entry.namespace, entry.hash.slice(0, 32), { entry }, entry.record.at),
      );
      response.json(apiList("records", items, cursor && Buffer.from(JSON.stringify(cursor)).toString("base64url")));
    })
    .get(`${base}/namespaces/:namespace/traces/:name`, async ({ params }, response) => {
      const { namespace, name } = params as Record<"namespace" | "name", string>;
      const stages = await traceStages(audit, namespace, name);
      if (stages.length === 0)
        throw new HttpError(
          404,
          "NotFound",
          `the recent records of ${namespace} hold no trace or approval named ${name}`,
        );
      response.json(apiObject("traces", namespace, name, { stages }, stages[0]?.at));
    })
    .get(paths("reviews"), async (request, response) => {
      const items = await eachNamespace(request, async (namespace) =>
        (await reviews.waiting(namespace)).map((item) =>
          apiObject("reviews", namespace, item.entry.record.call.traceId, item, item.entry.record.at),
        ),
      );
      response.json(apiList("reviews", items));
    })
    .post(
      `${base}/namespaces/:namespace/reviews`,
      express.json({ limit: "1mb" }),
      async ({ params, body }, response) => {
        const namespace = params.namespace as string;
        const { note, ...verdict } = parseInput(ReviewRequest, body);
        const traceIds = await reviews.settle(
          namespace,
          { ...verdict, note: note && redactText(note).value },
          response.locals.user,
        );
        response.status(201).json(apiObject("reviews", namespace, verdict.verdict, { traceIds }));
      },
    )
    .get(paths("statistics"), async (request, response) => {
      const { since: sinceMs } = parseInput(ListQuery, request.query);
      const items = await eachNamespace(request, async (namespace) => {
        const stats = computeStats(await audit.entries(namespace, AUDIT_STREAMS, { sinceMs }));
        const [unreviewedDropped, used] = await Promise.all([reviews.dropped(namespace), limitUsage(ports, namespace)]);
        const limits = used.length > 0 ? used : undefined;
        return [apiObject("statistics", namespace, namespace, { stats, unreviewedDropped, limits })];
      });
      response.json(apiList("statistics", items));
    })
    .get(paths("explanations"), async ({ params, query }, response) => {
      const { workload } = parseInput(ExplanationQuery, query);
      const namespace = params.namespace as string | undefined;
      // Tools that list every resource of a cluster name no workload, and must not get an error.
      if (!namespace || !workload) return void response.json(apiList("explanations", []));
      const items = (await explainWorkload(ports, namespace, workload)).map((explanation) =>
        apiObject("explanations", namespace, explanation.workload.replace("/", ".").toLowerCase(), { explanation }),
      );
      response.json(apiList("explanations", items));
    })
    .get(paths("suggestions"), async (request, response) => {
      const items = await eachNamespace(request, async (namespace) =>
        (await suggestionsIn(ports, namespace)).map((suggestion) =>
          apiObject("suggestions", namespace, suggestion.id, { suggestion }),
        ),
      );
      response.json(apiList("suggestions", items));
    });
}

function parseFieldSelector(selector = ""): Record<string, string> {
  const terms = selector
    .split(/(?<!\\),/)
    .filter(Boolean)
    .map((term) => {
      const [, field = "", value = ""] = /^(\w+)==?(.*)$/s.exec(term) ?? [];
      if (!FIELDS.includes(field))
        throw new InvalidInput(`fieldSelector: expected FIELD=VALUE, with one of ${FIELDS.join(", ")}`);
      if (field === "tier" && !/^[1-4]$/.test(value)) throw new InvalidInput("fieldSelector: a tier is 1, 2, 3 or 4");
      return [field, value.replace(/\\(.)/g, "$1")];
    });
  return Object.fromEntries(terms);
}
