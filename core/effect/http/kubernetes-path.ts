import type { KubernetesDetail } from "#core/contract/effect.ts";
import { wordSet } from "../tool/verbs.ts";
import type { HttpCall } from "./call.ts";
import { stringsAt } from "./fields.ts";

/** The `tool.server` of a request to what is known to be an API server, by whichever name or address. */
export const API_SERVER = "kubernetes.default.svc";

const API_SERVER_HOST =
  /^kubernetes(\.default(\.svc(\.cluster\.local)?)?)?\.?$|\.(eks\.amazonaws\.com|azmk8s\.io|gke\.goog)$/;
const CORE_RESOURCES = wordSet(`bindings componentstatuses configmaps endpoints events limitranges namespaces nodes
  persistentvolumeclaims persistentvolumes pods podtemplates replicationcontrollers resourcequotas secrets
  serviceaccounts services watch`);
const GROUP_PATH = /^\/+apis\/+(apps|batch|autoscaling|policy|[a-z0-9-]+\.[a-z0-9.-]+)\/+v\d+((alpha|beta)\d+)?(\/|$)/;
const VERBS: Record<string, string> = {
  GET: "get",
  HEAD: "get",
  POST: "create",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};

export const isApiServer = ({ hostname, port }: URL): boolean => API_SERVER_HOST.test(hostname) || port === "6443";

/** `/api/v1` alone is any API's prefix, so a core resource must follow it. */
export const isKubernetesPath = (path: string): boolean =>
  GROUP_PATH.test(path) || CORE_RESOURCES.has(/^\/+api\/+v1\/+([a-z]+)(\/|$)/.exec(path)?.[1] ?? "");

/** Reads a request as the API server's RequestInfoFactory does. Absent for discovery and other non-resource paths. */
export function kubernetesDetail(call: HttpCall): KubernetesDetail | undefined {
  const [prefix, ...rest] = call.segments;
  if (prefix !== "api" && prefix !== "apis") return undefined;
  const group = prefix === "apis" ? (rest.shift() ?? "") : "";
  const parts = rest.slice(1);
  const legacyWatch = parts[0] === "watch" && parts.shift();
  const namespace = parts[0] === "namespaces" ? (parts[1] ?? "") : "";
  const isNamespaced = namespace && parts.length > 2 && !/^(status|finalize)$/.test(parts[2] ?? "");
  const [resource, name = "", subresource = ""] = isNamespaced ? parts.slice(2) : parts;
  if (!resource) return undefined;

  let verb = VERBS[call.method] ?? call.method.toLowerCase();
  const watches = legacyWatch || stringsAt(call.query, "watch").some((value) => !/^(false|0)$/i.test(value));
  if (verb === "get" && (legacyWatch || !name)) verb = watches ? "watch" : "list";
  if (verb === "delete" && !name) verb = "deletecollection";
  const created = verb === "create" ? stringsAt(call.body ?? call.arguments.object, "metadata", "name")[0] : undefined;
  return { verb, group, resource, subresource, namespace, name: name || created || "", dryRun: isDryRun(call) };
}

function isDryRun({ method, query, body, arguments: args }: HttpCall): boolean {
  // A DELETE that has a body takes its options from there, and the server then ignores the query's.
  const hasBody = Object.keys(args).some((key) => !/^(method|path|query)$/.test(key));
  const options = method === "DELETE" && hasBody ? body : query;
  const values = stringsAt(options, "dryRun");
  return values.length > 0 && values.every((value) => value === "All");
}
