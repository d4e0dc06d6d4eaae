/** The public names that manifests, RBAC rules and scripts depend on. */

export const GROUP = "cb4a.io";
export const VERSION = "v1alpha1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const AUDIT_GROUP = `audit.${GROUP}`;

export const POLICIES = { kind: "Cb4aPolicy", plural: "cb4apolicies", singular: "cb4apolicy" } as const;
export const APPROVALS = { kind: "ToolApproval", plural: "toolapprovals", singular: "toolapproval" } as const;

export const INJECT_LABEL = `${GROUP}/inject`;
export const INJECTED_LABEL = `${GROUP}/injected`;
export const CAPTURE_LABEL = `${GROUP}/capture`;
export const GOAL_ANNOTATION = `${GROUP}/goal`;

export const TOKEN_AUDIENCE = "cb4a";
export const BUILT_IN_PREFIX = "cb4a.";
