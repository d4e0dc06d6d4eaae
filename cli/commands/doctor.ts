import { X509Certificate } from "node:crypto";
import { errorMessage } from "#core/contract/errors.ts";
import { type Check, failed, HealthReport, passed, warned } from "#core/contract/health.ts";
import { visible } from "#core/contract/text.ts";
import { AS_WRITTEN, CAPTURE_LABEL, HEALTH_MAP, INJECT_LABEL, OPERATOR_NAME } from "#crds/names.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import { findSidecar } from "#kube/pod.ts";
import {
  AUDIT_SERVICE,
  admissionPolicyBindings,
  apiServices,
  configMaps,
  mutatingWebhooks,
  namespaces,
  objectKey,
  policies,
  validatingWebhooks,
} from "#kube/resources.ts";
import { credentialChecks } from "../credential-checks.ts";
import { freezeChecks } from "../freeze-checks.ts";
import { operatorNamespace } from "../installation.ts";
import { nodeAgentChecks } from "../node-agent-checks.ts";
import { ago, asList, printData } from "../output.ts";
import { named, platformChecks, podFinding } from "../platform-checks.ts";
import { podOutlines } from "../pod-outlines.ts";
import type { Session } from "../session.ts";

const STALE_REPORT_MS = 30_000;
const BINDINGS = [
  "cb4a-approvals",
  "cb4a-overrides",
  "cb4a-credentials",
  "cb4a-freezes",
  "cb4a-injected-by-namespace",
  "cb4a-injected-by-pod",
];
const REINSTALL = "run helm upgrade --install with the chart again";

const FIREWALL =
  "If it runs, a firewall may keep the control plane from its port: private GKE clusters allow 10250, which the value operator.ports.cluster sets";

function label({ ok, warning }: Pick<Check, "ok" | "warning">): string {
  if (!ok) return "FAIL";
  return warning ? "warn" : "ok  ";
}

export async function doctor(session: Session): Promise<void> {
  const checks = await attempt("Installation", REINSTALL, () => allChecks(session));
  if (session.output) await printData(session.output, asList(checks));
  else
    for (const { name, message, fix, ...result } of checks)
      console.log(`${label(result)}  ${name}: ${visible(message)}${fix ? `\n      Fix: ${fix}` : ""}`);
  if (checks.some(({ ok }) => !ok)) process.exitCode = 1;
}

/** A check that cannot be made is a finding too. */
function attempt(name: string, fix: string, check: () => Promise<Check[]>): Promise<Check[]> {
  return check().catch((error) => [
    failed(name, errorMessage(error), isStatus(error, 403) ? "run doctor as someone who may read this" : fix),
  ]);
}

async function allChecks(session: Session): Promise<Check[]> {
  const { kube } = session;
  const home = await operatorNamespace(session);
  const logs = `see kubectl get pods -n ${home}, and kubectl logs -n ${home} deploy/${OPERATOR_NAME}`;
  const report = kube
    .get(configMaps(home), HEALTH_MAP)
    .then(({ data }) => HealthReport.parse(JSON.parse(data?.["report.json"] ?? "")));
  const settled = await report.catch(() => undefined);
  const groups = await Promise.all([
    attempt("Operator", logs, async () => operatorChecks(await report, logs)),
    attempt("Webhooks", `${logs}. ${FIREWALL}`, () => webhookChecks(kube, home)),
    attempt("Admission policies", REINSTALL, () => bindingChecks(kube)),
    settled?.audit ? attempt("Audit API", REINSTALL, () => auditChecks(kube, logs)) : [],
    attempt("Policies", REINSTALL, () => policyChecks(kube)),
    attempt("Freezes", REINSTALL, () => freezeChecks(kube)),
    attempt("Credentials", logs, () => credentialChecks(kube, home)),
    attempt("Pods", logs, () => podChecks(kube, home, settled)),
  ]);
  return groups.flat();
}

function operatorChecks({ at, checks }: HealthReport, logs: string): Check[] {
  if (Date.now() - Date.parse(at) > STALE_REPORT_MS)
    return [failed("Operator", `no replica has led for ${ago(at)}`, logs)];
  return [passed("Operator", "a replica leads"), ...checks];
}

async function webhookChecks(kube: Kube, home: string): Promise<Check[]> {
  const configurations = await Promise.all(
    [mutatingWebhooks(), validatingWebhooks()].map((kind) => kube.get(kind, OPERATOR_NAME)),
  );
  for (const {
    name,
    clientConfig: { caBundle = "" },
  } of configurations.flatMap(({ webhooks }) => webhooks)) {
    const certificates =
      Buffer.from(caBundle, "base64")
        .toString()
        .match(/-----BEGIN[^-]+-----[^-]+-----END[^-]+-----/g) ?? [];
    if (!certificates.some((pem) => new Date(new X509Certificate(pem).validTo) > new Date())) {
      return [
        failed(
          "Webhooks",
          `${name} has no valid CA`,
          "the operator sets caBundle: see that it runs, and that git does not remove the field",
        ),
      ];
    }
  }
  // A dry run of a policy with a mistake shows whether the API server really gets an answer.
  const probe = {
    apiVersion: "cb4a.io/v1alpha1",
    kind: "Cb4aPolicy",
    metadata: { generateName: "doctor-" },
    spec: { disable: ["doctor"] },
  };
  const refusal = await kube.create(policies(home), probe, { dryRun: "All" }).then(
    () => undefined,
    (error) => error,
  );
  if (!refusal)
    throw new Error(
      "the API server gets no answer from the operator, so guarded pods cannot start and nobody can decide",
    );
  if (!errorMessage(refusal).includes("no built-in rule")) throw refusal;
  return [passed("Webhooks", "the API server reaches them and trusts their certificate")];
}

async function bindingChecks(kube: Kube): Promise<Check[]> {
  const present = (await kube.list(admissionPolicyBindings())).items.map(({ metadata }) => metadata.name);
  const missing = BINDINGS.filter((name) => !present.includes(name));
  return [
    missing.length > 0
      ? failed("Admission policies", `${named(missing)} missing`, REINSTALL)
      : passed("Admission policies", "all are bound"),
  ];
}

async function auditChecks(kube: Kube, logs: string): Promise<Check[]> {
  const available = (await kube.get(apiServices(), AUDIT_SERVICE)).status?.conditions?.find(
    ({ type }) => type === "Available",
  );
  if (available?.status === "True") return [passed("Audit API", "available")];
  return [
    failed(
      "Audit API",
      `${available?.message}. Until it is back, no namespace can finish deleting`,
      `${logs}; or set audit.api to false`,
    ),
  ];
}

async function policyChecks(kube: Kube): Promise<Check[]> {
  const { items } = await kube.list(policies());
  const findings = items.flatMap((policy) =>
    (policy.status?.conditions ?? []).flatMap(({ type, status, message }) => {
      if (type === "Ready" && status === "False")
        return failed(
          `Policy ${objectKey(policy)}`,
          message,
          "correct it, and test it with kubectl cb4a check --policy",
        );
      if (type === AS_WRITTEN && status === "False")
        return warned(
          `Policy ${objectKey(policy)}`,
          message,
          "change or remove these settings. kubectl cb4a explain WORKLOAD shows what is in force",
        );
      return type === "Drifted" && status === "True"
        ? failed(`Policy ${objectKey(policy)}`, message, "commit the change, or sync from git")
        : [];
    }),
  );
  return findings.some(({ ok }) => !ok) ? findings : [passed("Policies", `${items.length} in force`), ...findings];
}

async function podChecks(kube: Kube, home: string, report: HealthReport | undefined): Promise<Check[]> {
  const image = report?.sidecarImage;
  const labelSelector = `${INJECT_LABEL}=enabled`;
  const { items: labelled } = await kube.list(namespaces(), { labelSelector });
  const wanted = await podOutlines(kube, labelSelector, labelled);
  const restart = "restart them, as with kubectl rollout restart";
  const findings = [
    ...podFinding(
      "Unguarded pods",
      wanted.filter((pod) => !findSidecar(pod)),
      "labelled, with no sidecar",
      `${restart}. Pods in kube-system and ${home} are never injected`,
    ),
    ...podFinding(
      "Stale sidecars",
      wanted.filter((pod) => image && findSidecar(pod) && findSidecar(pod)?.image !== image),
      `on another image than ${image}`,
      restart,
    ),
    ...(await platformChecks(kube, labelled, wanted, report?.capture)),
    ...(report ? await nodeAgentChecks(kube, labelled, wanted, report) : []),
  ];
  const proxied = wanted.filter(({ metadata }) => metadata.labels?.[CAPTURE_LABEL] === "Proxy").length;
  const byProxy = proxied > 0 ? `, ${proxied} by Proxy capture, which an agent can go around` : "";
  if (findings.some(({ ok }) => !ok)) return findings;
  return [passed("Pods", `${wanted.length} guarded${byProxy}`), ...findings];
}
