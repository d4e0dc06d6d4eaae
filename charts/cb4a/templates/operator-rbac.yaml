{{- $subjects := list (dict "kind" "ServiceAccount" "name" "cb4a-operator" "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cb4a.metadata" (list . "cb4a-operator") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "cb4a.clusterMetadata" (list . "cb4a-operator") | nindent 2 }}
rules:
  - {apiGroups: [cb4a.io], resources: [toolapprovals], verbs: [get, list, watch, create, patch, delete]}
  # It cannot write a policy's spec. It deletes overrides that have ended.
  - {apiGroups: [cb4a.io], resources: [cb4apolicies], verbs: [get, list, watch, delete]}
  # It writes a freeze for a person in chat, whose rights it has checked.
  - {apiGroups: [cb4a.io], resources: [cb4afreezes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [cb4a.io], resources: [toolapprovals/status, cb4apolicies/status, cb4afreezes/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [get, list, watch]}
  # A sidecar's token ends with its service account.
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch]}
  # The injector fits the sidecar's resources to these.
  - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [replicasets, deployments, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get]}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [cb4a-operator]
    verbs: [get, patch]
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1alpha1.audit.cb4a.io], verbs: [get, patch]}
  # The CA of the API server's front proxy.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "cb4a.clusterMetadata" (list . "cb4a-operator") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cb4a-operator}
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "cb4a.metadata" (list . "cb4a-operator") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [create]}
  # Its keys, the Secrets that cluster policies name, and one Secret for each OAuth grant.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, patch, delete]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cb4a-health], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cb4a-operator], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "cb4a.metadata" (list . "cb4a-operator") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cb4a-operator}
subjects: {{ $subjects }}
