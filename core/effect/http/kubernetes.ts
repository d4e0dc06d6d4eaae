import type { KubernetesDetail, RuleMatch } from "#core/contract/effect.ts";
import { stringifyJson } from "#core/contract/json.ts";
import { GROUP } from "#crds/names.ts";
import { wordSet } from "../tool/verbs.ts";
import type { EffectDraft, HttpCall } from "./call.ts";
import { memberAt, stringsAt } from "./fields.ts";
import { API_SERVER, kubernetesDetail } from "./kubernetes-path.ts";
import { HTTP_RULES } from "./rules.ts";

const TUNNELS = wordSet("exec attach portforward proxy");
/** Questions that are asked by creating an object, which is never stored. */
const REVIEW_GROUPS = wordSet("authentication.k8s.io authorization.k8s.io");
/** What every controller writes all day. */
const BOOKKEEPING = wordSet("/events events.k8s.io/events coordination.k8s.io/leases");
const AUTHORITY_GROUPS = wordSet("rbac.authorization.k8s.io certificates.k8s.io admissionregistration.k8s.io");
/** Groups that hold CB4A's webhooks, definitions and roles. */
const HOSTING_GROUPS = wordSet(`admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io
  rbac.authorization.k8s.io`);
const OWN_NAMESPACE = /^cb4a(-system)?$/;
const HOST_ACCESS = /"(privileged|hostPID|hostNetwork|hostIPC)":true|"hostPath":/;

export function kubernetesEffects(call: HttpCall): EffectDraft[] | undefined {
  const kubernetes = kubernetesDetail(call);
  if (!kubernetes) return undefined;
  const { verb, resource, subresource, namespace, name } = kubernetes;
  const kind = subresource ? `${resource}/${subresource}` : resource;
  const object = [resource === "namespaces" ? "" : namespace, name].filter(Boolean).join("/");
  const command = stringsAt(call.query, "command").join(" ");
  const draft = classed(call, kubernetes);
  const isRehearsal = kubernetes.dryRun && draft.class === "read";
  const summary = `${verb} ${kind} ${object}`.trim() + (command && `: ${command}`) + (isRehearsal ? " (dry run)" : "");
  const ruleMatches = [...(draft.ruleMatches ?? []), ...impersonation(call)];
  const target = ["kubernetes", resource, object].filter(Boolean).join("/");
  return [{ ...draft, operation: `${verb} ${kind}`, kubernetes, target, summary, text: summary, ruleMatches }];
}

function classed(call: HttpCall, detail: KubernetesDetail): EffectDraft {
  const { verb, group, resource, subresource, dryRun } = detail;
  const tampering = tampers(call, detail) ? [{ rule: HTTP_RULES.tampering }] : [];
  if (TUNNELS.has(subresource) || call.headers.upgrade) {
    return { class: "privilege", ruleMatches: [{ rule: HTTP_RULES.clusterTunnel }, ...tampering] };
  }
  // A patch that is only rehearsed still answers with the whole Secret.
  const secret = group === "" && resource === "secrets" ? [{ rule: HTTP_RULES.clusterSecret }] : [];
  if (/^(get|list|watch)$/.test(verb)) return { class: "read", ruleMatches: secret };
  if (verb === "create" && REVIEW_GROUPS.has(group)) return { class: "read" };

  // Any server can have such paths, but only an API server is known to honour a dry run.
  const isApiServer = call.proposal.tool.server === API_SERVER;
  if (isApiServer && dryRun && subresource !== "token")
    return { class: "read", ruleMatches: [...secret, ...tampering] };
  const destroys = verb.startsWith("delete") || subresource === "eviction";
  if (isApiServer && !destroys && BOOKKEEPING.has(`${group}/${resource}`) && !detail.namespace.startsWith("kube-")) {
    return { class: "write", reversible: true, ruleMatches: tampering };
  }
  const ruleMatches = [{ rule: HTTP_RULES.clusterChange }, ...tampering];
  const empowers = AUTHORITY_GROUPS.has(group) || subresource === "token" || HOST_ACCESS.test(objectText(call));
  if (destroys) return { class: "destroy", ruleMatches };
  return empowers ? { class: "privilege", ruleMatches } : { class: "write", reversible: true, ruleMatches };
}

/** The body with its escapes resolved, so that a label cannot hide behind `\u002e`. */
function objectText({ arguments: args, body, proposal }: HttpCall): string {
  return [stringifyJson(args.object ?? body ?? null), ...(proposal.attachments ?? []).map(({ text }) => text)].join();
}

function tampers(call: HttpCall, { verb, group, resource, namespace, name }: KubernetesDetail): boolean {
  if (group === GROUP || group.endsWith(`.${GROUP}`) || OWN_NAMESPACE.test(namespace)) return true;
  const text = objectText(call);
  if (HOSTING_GROUPS.has(group)) {
    const isClusterWide = namespace === "";
    if (isClusterWide && (name.includes("cb4a") || verb === "deletecollection")) return true;
    if (text.includes(GROUP)) return true;
  }
  // `~1` is a slash in a JSON Patch path.
  if (text.includes(`${GROUP}/`) || text.includes(`${GROUP}~1`)) return true;
  return group === "" && resource === "namespaces" && replacesLabels(call, verb, text);
}

/** Replacing a namespace's labels drops the one that asks for the sidecar, without naming it. */
function replacesLabels({ body, arguments: args }: HttpCall, verb: string, text: string): boolean {
  if (verb === "update") return true;
  if (verb !== "patch") return false;
  const clears = memberAt(args.object ?? body, "metadata", "labels") === null;
  return clears || /"(path|from)":"(\/metadata(\/labels)?)?"|"\$patch":"(replace|delete)"|"\$retainKeys"/.test(text);
}

function impersonation({ headers }: HttpCall): RuleMatch[] {
  const names = Object.keys(headers).filter((name) => name.startsWith("impersonate-"));
  return names.length > 0 ? [{ rule: HTTP_RULES.impersonation, detail: headers["impersonate-user"] }] : [];
}
