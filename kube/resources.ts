import type { ToolApproval } from "#crds/approval.ts";
import type { Cb4aFreeze } from "#crds/freeze.ts";
import type { Labels, ObjectMeta } from "#crds/meta.ts";
import { API_VERSION, APPROVALS, AUDIT_GROUP, FREEZES, POLICIES, VERSION } from "#crds/names.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import type { Pod } from "./pod.ts";

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** Where objects of one type are served. */
export interface Collection<Item> {
  path: string;
  /** Never set. It carries the type. */
  item?: Item;
}

/** With no namespace, the collection spans the cluster. */
export const collection =
  <Item = KubeObject>(apiVersion: string, plural: string) =>
  (namespace?: string): Collection<Item> => {
    const scope = namespace === undefined ? "" : `/namespaces/${encodeURIComponent(namespace)}`;
    return { path: `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}` };
  };

export const objectKey = ({ metadata: { namespace, name } }: KubeObject): string => `${namespace ?? ""}/${name}`;

type WithData = KubeObject & { data?: Labels };
type Webhooks = KubeObject & {
  webhooks: { name: string; clientConfig: { caBundle?: string; service?: { namespace: string } } }[];
};
type ApiService = KubeObject & {
  spec: { caBundle?: string };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
};
export type Lease = KubeObject & {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
};
export type Quantities = Record<string, string | number>;
export type ResourceQuota = KubeObject & { spec?: { hard?: Quantities } };
export type LimitRange = KubeObject & {
  spec: {
    limits?: ({ type: string } & Partial<Record<"min" | "max" | "default" | "maxLimitRequestRatio", Quantities>>)[];
  };
};
export interface UserInfo {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

const ADMISSION = "admissionregistration.k8s.io/v1";

export const approvals = collection<ToolApproval>(API_VERSION, APPROVALS.plural);
export const policies = collection<Cb4aPolicy>(API_VERSION, POLICIES.plural);
export const freezes = collection<Cb4aFreeze>(API_VERSION, FREEZES.plural);
export const pods = collection<Pod>("v1", "pods");
export const serviceAccounts = collection("v1", "serviceaccounts");
export const namespaces = collection("v1", "namespaces");
export const nodes = collection("v1", "nodes");
export const resourceQuotas = collection<ResourceQuota>("v1", "resourcequotas");
export const limitRanges = collection<LimitRange>("v1", "limitranges");
export const secrets = collection<WithData>("v1", "secrets");
export const configMaps = collection<WithData>("v1", "configmaps");
export const events = collection("v1", "events");
export const leases = collection<Lease>("coordination.k8s.io/v1", "leases");
export const mutatingWebhooks = collection<Webhooks>(ADMISSION, "mutatingwebhookconfigurations");
export const validatingWebhooks = collection<Webhooks>(ADMISSION, "validatingwebhookconfigurations");
export const admissionPolicies = collection(ADMISSION, "validatingadmissionpolicies");
export const admissionPolicyBindings = collection(ADMISSION, "validatingadmissionpolicybindings");
export const apiServices = collection<ApiService>("apiregistration.k8s.io/v1", "apiservices");
export const tokenReviews = collection<{ status: { authenticated?: boolean; user: UserInfo; audiences?: string[] } }>(
  "authentication.k8s.io/v1",
  "tokenreviews",
);
export const selfReviews = collection<{ status: { userInfo: UserInfo } }>(
  "authentication.k8s.io/v1",
  "selfsubjectreviews",
);
export const accessReviews = collection<{ status: { allowed: boolean } }>(
  "authorization.k8s.io/v1",
  "subjectaccessreviews",
);

export const AUDIT_VERSION = `${AUDIT_GROUP}/${VERSION}`;
export const AUDIT_SERVICE = `${VERSION}.${AUDIT_GROUP}`;
