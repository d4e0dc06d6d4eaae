{{- /* Bind this with a RoleBinding in each namespace whose policies have credentials, and never for the whole cluster. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "cb4a.clusterMetadata" (list . "cb4a-secret-reader") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
{{- range (.Values.credentials).namespaces | default list | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ quote . }}
  {{- include "cb4a.clusterMetadata" (list $ "cb4a-secret-reader") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cb4a-secret-reader}
subjects: [{kind: ServiceAccount, name: cb4a-operator, namespace: {{ $.Release.Namespace }}}]
{{- end }}
