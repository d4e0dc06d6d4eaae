{{/* Names are fixed, because a cluster has one CB4A: its webhooks and APIService are cluster-wide. */}}

{{- define "cb4a.labels" -}}
app.kubernetes.io/name: cb4a
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes (list $ NAME), and gives the metadata of a cluster-wide object. */}}
{{- define "cb4a.clusterMetadata" -}}
name: {{ index . 1 }}
labels:
  {{- include "cb4a.labels" (index . 0) | nindent 2 }}
{{- end }}

{{- define "cb4a.metadata" -}}
namespace: {{ (index . 0).Release.Namespace }}
{{ include "cb4a.clusterMetadata" . }}
{{- end }}

{{- define "cb4a.selector" -}}
app.kubernetes.io/name: cb4a
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "cb4a.imageOf" -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag }}{{ end }}
{{- end }}

{{- define "cb4a.image" -}}
{{ include "cb4a.imageOf" (merge (dict "tag" (.Values.image.tag | default .Chart.AppVersion)) .Values.image) }}
{{- end }}

{{- define "cb4a.operatorUser" -}}
system:serviceaccount:{{ .Release.Namespace }}:cb4a-operator
{{- end }}

{{/* Those whose writes to a policy always pass: git's controllers, the operator, and Kubernetes' own clean-up. */}}
{{- define "cb4a.policyKeepers" -}}
{{- $cleaners := list "system:kube-controller-manager" "system:serviceaccount:kube-system:namespace-controller" "system:serviceaccount:kube-system:generic-garbage-collector" -}}
{{ concat .Values.gitops.controllers .Values.gitops.extraControllers $cleaners (list (include "cb4a.operatorUser" .)) | toJson }}
{{- end }}

{{/* The two ways to ask for a sidecar. They do not overlap, and never reach kube-system or the operator's namespace. */}}
{{- define "cb4a.injectionScopes" -}}
{{- $others := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system" .Release.Namespace) -}}
namespace:
  namespaceSelector:
    matchLabels: {cb4a.io/inject: enabled}
    matchExpressions: [{{ toJson $others }}]
pod:
  objectSelector:
    matchLabels: {cb4a.io/inject: enabled}
  namespaceSelector:
    matchExpressions: [{{ toJson $others }}, {key: cb4a.io/inject, operator: NotIn, values: [enabled]}]
{{- end }}

{{/* Takes (list $ ROUTE). The operator fills in caBundle. */}}
{{- define "cb4a.webhook" -}}
{{- $ := index . 0 -}}
admissionReviewVersions: [v1]
clientConfig:
  service: {namespace: {{ $.Release.Namespace }}, name: cb4a-operator, port: {{ $.Values.operator.ports.cluster }}, path: /admit/{{ index . 1 }}}
{{- end }}

{{- define "cb4a.podRules" -}}
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
{{- end }}

{{- define "cb4a.securityContext" -}}
runAsNonRoot: true
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Empty on OpenShift, which gives each pod ids from its namespace's range and refuses others. */}}
{{- define "cb4a.fixesIds" -}}
{{ if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}true{{ end }}
{{- end }}

{{/* The ports of the operator's pods. A private GKE cluster's control plane reaches pods only on 443 and 10250. */}}
{{- define "cb4a.podPorts" -}}
{{- $ports := deepCopy .Values.operator.ports }}
{{- if and (contains "-gke." .Capabilities.KubeVersion.Version) (eq (int $ports.cluster) 9443) }}
{{- $_ := set $ports "cluster" 10250 }}
{{- end }}
{{- toJson $ports }}
{{- end }}

{{/* A duration such as 1d12h, in hours for CEL, which has no days. */}}
{{- define "cb4a.celDuration" -}}
{{- range regexFindAll "[0-9]+[dhms]" . -1 }}{{ if hasSuffix "d" . }}{{ mul (trimSuffix "d" . | atoi) 24 }}h{{ else }}{{ . }}{{ end }}{{ end -}}
{{- end }}

{{/* An upgrade with --reuse-values lacks this value. */}}
{{- define "cb4a.maxValidFor" -}}
{{ .Values.approvals.maxValidFor | default "1d" }}
{{- end }}

{{/* The Secrets that the operator mounts, by their folders. */}}
{{- define "cb4a.mountedSecrets" -}}
{{- $secrets := dict }}
{{- with .Values.redis.external.secretName }}{{ $_ := set $secrets "redis" . }}{{ end }}
{{- with ((.Values.postgresql).external).secretName }}{{ $_ := set $secrets "postgresql" . }}{{ end }}
{{- with .Values.semantic.secretName }}{{ $_ := set $secrets "semantic" . }}{{ end }}
{{- with (.Values.upstreamProxy).secretName }}{{ $_ := set $secrets "proxy" . }}{{ end }}
{{- range .Values.receivers }}{{ $_ := set $secrets (printf "receivers/%s" .name) .secretName }}{{ end }}
{{- toJson $secrets }}
{{- end }}

{{/* The node agent's values. An upgrade with --reuse-values has only those that it sets. */}}
{{- define "cb4a.nodeAgent" -}}
{{- $values := dict
  "namespace" "kube-system"
  "timeout" "2m"
  "resources" (dict "requests" (dict "cpu" "10m" "memory" "96Mi") "limits" (dict "memory" "256Mi"))
  "nodeSelector" dict
  "tolerations" (list (dict "operator" "Exists"))
  "priorityClassName" "system-node-critical" }}
{{- range $key, $value := .Values.nodeAgent }}{{ $_ := set $values $key $value }}{{ end }}
{{- toJson $values }}
{{- end }}
