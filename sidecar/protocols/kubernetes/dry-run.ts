import type { Decision } from "#core/contract/decision.ts";
import type { KubernetesDetail } from "#core/contract/effect.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { wordList } from "#core/contract/text.ts";
import type { PreviewDraft } from "#core/decide/preview.ts";
import { memberAt, stringsAt } from "#core/effect/http/fields.ts";
import type { Previewer } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { type ApiAnswer, type ApiCall, callsAsAgent } from "./api-calls.ts";
import { diffObjects } from "./diff.ts";

const VERBS = wordList("create update patch delete deletecollection");
/** Others, such as `exec`, `proxy` and `token`, act or hand out a credential whatever `dryRun` says. */
const SUBRESOURCES = ["", ...wordList("status scale resize ephemeralcontainers")];
/** The API server serves these itself. Another group may belong to an aggregated server, which can ignore `dryRun`. */
const BUILT_IN_GROUPS = [
  ...["", "apps", "autoscaling", "batch", "policy"],
  ...wordList(`admissionregistration apiextensions certificates coordination discovery events flowcontrol.apiserver
    networking node rbac.authorization resource scheduling storage`).map((name) => `${name}.k8s.io`),
];
const DELETE_OPTIONS = wordList("gracePeriodSeconds orphanDependents preconditions propagationPolicy");

interface Write extends KubernetesDetail {
  method: string;
  url: URL;
  body: { type: string; bytes: Buffer };
}

/** Absent unless the request is a write that the cluster's own API server is known to rehearse without effect. */
export function dryRunPreviewer(
  request: AgentRequest,
  read: () => Promise<Buffer>,
  decision: Decision,
): Previewer | undefined {
  const detail = decision.effects.find((effect) => effect.kubernetes)?.kubernetes;
  if (!detail || !request.isForOwnApiServer || !canRehearse(detail)) return undefined;
  const { method, url, headers } = request.exchange;
  // Go drops a query's field that holds a semicolon, so the rehearsal would be of another request.
  if (url.search.includes(";") || headers["content-encoding"]) return undefined;
  return {
    sends: true,
    async take(means) {
      const body = detail.verb.startsWith("delete")
        ? rehearsedDeletion(decision.arguments.body)
        : { type: headers["content-type"] ?? "application/json", bytes: await read() };
      return rehearse({ ...detail, method, url, body }, callsAsAgent(request, means));
    },
  };
}

/** A Secret is never fetched, so none of its values can be shown. */
function canRehearse({ verb, group, resource, subresource, dryRun }: KubernetesDetail): boolean {
  const isSecret = group === "" && resource === "secrets";
  return VERBS.includes(verb) && SUBRESOURCES.includes(subresource) && !isSecret && !dryRun;
}

/** A DELETE that has a body takes its options from there, and would ignore `dryRun` in the query. */
function rehearsedDeletion(given: Json | undefined): Write["body"] {
  const options = Object.entries(isJsonObject(given) ? given : {}).filter(([name]) => DELETE_OPTIONS.includes(name));
  const bytes = Buffer.from(stringifyJson({ ...Object.fromEntries(options), dryRun: ["All"] }));
  return { type: "application/json", bytes };
}

async function rehearse(write: Write, call: ApiCall): Promise<PreviewDraft> {
  const { verb, method, url, body } = write;
  if (!(await isServedByApiServer(write, call))) throw new Error("its API group is not known to honour a dry run");
  const before = verb === "create" || verb === "deletecollection" ? {} : existing(await call("GET", url.pathname));
  const query = new URLSearchParams(url.search);
  query.set("dryRun", "All");
  const { status, object } = await call(method, `${url.pathname}?${query}`, body);

  if (status >= 500 || status === 429) throw new Error(`the dry run was answered with ${status}`);
  if (status >= 300) return draft("Error", stringsAt(object, "message"), ["The API server refused the dry run."]);
  if (verb === "deletecollection") return deletedItems(object);
  const { lines, hidesChange } = diffObjects(before, verb === "delete" ? {} : object);
  const notes = [
    lines.length === 0 && !hidesChange && "No field would change.",
    hidesChange && "A value that is redacted would change.",
    verb === "delete" && "What is deleted along with it is not shown.",
  ];
  return draft("Changes", lines, notes);
}

/** The APIService of a custom resource names no service. */
async function isServedByApiServer({ group, url }: Write, call: ApiCall): Promise<boolean> {
  if (BUILT_IN_GROUPS.includes(group)) return true;
  const [, name, version] = /^\/apis\/([a-z0-9.-]+)\/([a-z0-9]+)\//.exec(url.pathname) ?? [];
  if (name !== group) return false;
  const { status, object } = await call("GET", `/apis/apiregistration.k8s.io/v1/apiservices/${version}.${group}`);
  return status === 200 && !memberAt(object, "spec", "service");
}

function existing({ status, object }: ApiAnswer): JsonObject {
  if (status !== 200 && status !== 404) throw new Error(`reading the object was answered with ${status}`);
  return status === 200 ? object : {};
}

function deletedItems({ items }: JsonObject): PreviewDraft {
  if (!Array.isArray(items)) throw new Error("the dry run did not list what it would delete");
  const names = items.flatMap((item) => stringsAt(item, "metadata", "name")).map((name) => `- ${name}`);
  return draft("Changes", names, [`Objects that would be deleted: ${items.length}.`]);
}

const draft = (label: "Changes" | "Error", texts: string[], notes: (string | false)[]): PreviewDraft => ({
  source: "DryRun",
  parts: [{ label, texts }],
  notes: notes.filter((note) => note !== false),
});
