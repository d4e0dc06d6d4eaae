/** The public names that manifests, RBAC rules and scripts depend on. */

export const GROUP = "cb4a.io";
export const VERSION = "v1alpha1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const AUDIT_GROUP = `audit.${GROUP}`;

export const POLICIES = { kind: "Cb4aPolicy", plural: "cb4apolicies", singular: "cb4apolicy" } as const;
export const APPROVALS = { kind: "ToolApproval", plural: "toolapprovals", singular: "toolapproval" } as const;
export const FREEZES = { kind: "Cb4aFreeze", plural: "cb4afreezes", singular: "cb4afreeze" } as const;

export const INJECT_LABEL = `${GROUP}/inject`;
export const INJECTED_LABEL = `${GROUP}/injected`;
export const CAPTURE_LABEL = `${GROUP}/capture`;
export const GOAL_ANNOTATION = `${GROUP}/goal`;

/** Stamped on admission: who made an override, who edited a policy by hand, and who revoked an approval. */
export const AUTHOR_ANNOTATION = `${GROUP}/author`;
export const EDITOR_ANNOTATION = `${GROUP}/edited-by`;
export const REVOKER_ANNOTATION = `${GROUP}/revoked-by`;
/** For whom the hosted Inspector writes. Admission takes it off, so it is never stored. */
export const ACTING_ANNOTATION = `${GROUP}/acting-for`;

/** The name of the operator's service account, its lease, and its webhook configurations. */
export const OPERATOR_NAME = "cb4a-operator";
/** The hosted Inspector's service account. */
export const INSPECTOR_NAME = "cb4a-inspector";
/** The node agent's DaemonSet and service account. */
export const NODE_AGENT_NAME = "cb4a-node-agent";
export const SIDECAR_CONTAINER = "cb4a-sidecar";
/** The init container that loads the capture rules, or waits for the node agent to. */
export const CAPTURE_CONTAINER = "cb4a-capture";
/** The ClusterRole that lets the operator read the Secrets of each namespace in which it is bound. */
export const SECRET_READER_ROLE = "cb4a-secret-reader";
/** The ConfigMap in which the operator reports on itself. */
export const HEALTH_MAP = "cb4a-health";

/** The condition that is false for a valid policy that does not do all that it seems to say. */
export const AS_WRITTEN = "AsWritten";

export const TOKEN_AUDIENCE = "cb4a";
export const BUILT_IN_PREFIX = "cb4a.";

/** On a learned policy: the workload that its selector stands for. Records have no labels, so a replay goes by this. */
export const WORKLOAD_ANNOTATION = `${GROUP}/learned-for`;
/** Kubernetes gives every namespace this label, with its name. */
export const NAMESPACE_LABEL = "kubernetes.io/metadata.name";
