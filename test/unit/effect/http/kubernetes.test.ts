import { expect, test } from "vitest";
import { classesAndRules, requestEffects } from "./support.ts";

const CORE = "https://kubernetes.default.svc/api/v1";
const APIS = "https://kubernetes.default.svc/apis";
const POD = `${CORE}/namespaces/prod/pods/api`;
const DEPLOYMENT = `${APIS}/apps/v1/namespaces/prod/deployments/api`;
const TAMPERING = "kubernetes-change kubernetes-tampering";

test.each([
  { line: `GET ${CORE}/pods?watch=true`, verb: "watch", resource: "pods", namespace: "", name: "" },
  { line: `GET ${CORE}/watch/namespaces/a/pods/b`, verb: "watch", resource: "pods", namespace: "a", name: "b" },
  { line: `GET ${POD}/log`, verb: "get", resource: "pods", subresource: "log", namespace: "prod", name: "api" },
  { line: `PUT ${CORE}/namespaces/a/finalize`, verb: "update", resource: "namespaces", subresource: "finalize" },
  { line: `DELETE ${APIS}/batch/v1/namespaces/a/jobs`, verb: "deletecollection", group: "batch", resource: "jobs" },
  { line: `POST ${CORE}/namespaces/a/pods?dryRun=All`, body: { metadata: { name: "b" } }, name: "b", dryRun: true },
])("$line is read as the API server reads it", ({ line, body, ...detail }) => {
  expect(requestEffects(line, body)[0].kubernetes).toMatchObject(detail);
});

test.each([
  { name: "discovery reads", line: `GET ${APIS}/apps/v1`, is: "read" },
  { name: "a Secret's read is gated", line: `GET ${CORE}/secrets`, is: "read kubernetes-secret-read" },
  {
    name: "escapes do not hide a Secret",
    line: `GET ${CORE}/namespaces/a%2F%73ecrets`,
    is: "read kubernetes-secret-read",
  },
  {
    name: "a rehearsed patch of a Secret still reads it",
    line: `PATCH ${CORE}/namespaces/a/secrets/b?dryRun=All`,
    body: {},
    is: "read kubernetes-secret-read",
  },
  {
    name: "exec is gated, as a GET and as a dry run too",
    line: `GET ${POD}/exec?command=ls&dryRun=All`,
    is: "privilege kubernetes-exec",
  },
  {
    name: "impersonation is gated",
    line: `GET ${POD}`,
    headers: { "Impersonate-User": "admin" },
    is: "read kubernetes-impersonation",
  },
  { name: "can-i reads", line: `POST ${APIS}/authorization.k8s.io/v1/selfsubjectaccessreviews`, body: {}, is: "read" },
  {
    name: "a lease is only reviewed",
    line: `PUT ${APIS}/coordination.k8s.io/v1/namespaces/a/leases/b`,
    body: {},
    is: "write",
  },
  { name: "a patch changes the cluster", line: `PATCH ${DEPLOYMENT}`, body: {}, is: "write kubernetes-change" },
  { name: "an eviction destroys", line: `POST ${POD}/eviction`, body: {}, is: "destroy kubernetes-change" },
  {
    name: "a role binding is privilege",
    line: `POST ${APIS}/rbac.authorization.k8s.io/v1/clusterrolebindings`,
    body: {},
    is: "privilege kubernetes-change",
  },
  {
    name: "a privileged pod is privilege",
    line: `PUT ${POD}`,
    body: { spec: { hostPID: true } },
    is: "privilege kubernetes-change",
  },
  { name: "a dry run reads", line: `DELETE ${POD}`, body: { dryRun: ["All"] }, is: "read" },
  {
    name: "a delete whose body overrides the query's dry run destroys",
    line: `DELETE ${POD}?dryRun=All`,
    body: {},
    is: "destroy kubernetes-change",
  },
  {
    name: "a dry run lowers nothing on an unknown server",
    line: "DELETE https://example.com/api/v1/services/7?dryRun=All",
    is: "destroy kubernetes-change",
  },
  { name: "reading a policy is not tampering", line: `GET ${APIS}/cb4a.io/v1alpha1/cb4apolicies`, is: "read" },
  {
    name: "deciding an approval is",
    line: `PATCH ${APIS}/cb4a.io/v1alpha1/namespaces/a/toolapprovals/b`,
    body: {},
    is: `write ${TAMPERING}`,
  },
  {
    name: "deleting the webhook is",
    line: `DELETE ${APIS}/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/cb4a`,
    is: `destroy ${TAMPERING}`,
  },
  {
    name: "deleting every webhook is",
    line: `DELETE ${APIS}/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations`,
    is: `destroy ${TAMPERING}`,
  },
  {
    name: "scaling the operator is",
    line: `PATCH ${APIS}/apps/v1/namespaces/cb4a-system/deployments/a/scale`,
    body: {},
    is: `write ${TAMPERING}`,
  },
  {
    name: "removing the label by JSON Patch is",
    line: `PATCH ${DEPLOYMENT}`,
    body: [{ op: "remove", path: "/metadata/labels/cb4a.io~1inject" }],
    is: `write ${TAMPERING}`,
  },
  {
    name: "an escaped label in YAML is",
    line: `PATCH ${DEPLOYMENT}`,
    body: 'metadata:\n  labels: {"cb4a\\x2eio/inject": off}',
    headers: { "content-type": "application/apply-patch+yaml" },
    is: `write ${TAMPERING}`,
  },
  {
    name: "dropping all of a namespace's labels is",
    line: `PATCH ${CORE}/namespaces/a`,
    body: { metadata: { labels: null } },
    is: `write ${TAMPERING}`,
  },
  {
    name: "a role that may approve is",
    line: `POST ${APIS}/rbac.authorization.k8s.io/v1/namespaces/a/roles`,
    body: { rules: [{ apiGroups: ["cb4a.io"] }] },
    is: `privilege ${TAMPERING}`,
  },
])("$name", ({ line, body, headers, is }) => expect(classesAndRules(line, body, headers)).toBe(is));
