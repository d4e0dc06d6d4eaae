{{- $external := .Values.redis.external }}
{{- $redis := dict "bundled" true "url" (printf "redis://cb4a-redis.%s.svc:6379" .Release.Namespace) }}
{{- if $external.url }}
{{- $redis = dict "bundled" false }}
{{- range $key, $value := omit $external "secretName" }}{{ if $value }}{{ $_ := set $redis $key $value }}{{ end }}{{ end }}
{{- end }}
{{- $settings := dict
  "namespace" .Release.Namespace
  "host" (printf "cb4a-operator.%s.svc" .Release.Namespace)
  "ports" (include "cb4a.podPorts" . | fromJson)
  "logLevel" .Values.logLevel
  "certificates" .Values.operator.certificates
  "timing" .Values.operator.timing
  "sidecar" (merge (dict "image" (include "cb4a.image" .) "imagePullPolicy" .Values.image.pullPolicy "imagePullSecrets" .Values.image.pullSecrets) .Values.sidecar)
  "redis" $redis
  "postgresql" (include "cb4a.postgresqlSettings" . | fromJson)
  "approvals" (merge (dict "maxValidFor" (include "cb4a.maxValidFor" .)) .Values.approvals)
  "gitops" (pick .Values.gitops "manualEdits" "maxOverride")
  "audit" .Values.audit
  "ownSecrets" (append (include "cb4a.mountedSecrets" . | fromJson | values) ((.Values.inspector).oidc).secretName | compact | sortAlpha)
  "receivers" .Values.receivers }}
{{- $semantic := omit .Values.semantic "secretName" "volume" }}
{{- if .Values.semantic.volume }}
{{- $_ := set $semantic "folder" (clean (printf "/var/run/cb4a/model/%s" (default "" $semantic.folder))) }}
{{- end }}
{{- range $key, $value := dict "caBundle" .Values.caBundle "otlpEndpoint" .Values.otlpEndpoint "semantic" $semantic }}
{{- if $value }}{{ $_ := set $settings $key $value }}{{ end }}
{{- end }}
{{- if (.Values.upstreamProxy).url }}
{{- $_ := set $settings "upstreamProxy" .Values.upstreamProxy }}
{{- end }}
{{- if (.Values.nodeAgent).enabled }}
{{- $_ := set $settings "nodeAgent" (pick (include "cb4a.nodeAgent" . | fromJson) "namespace" "timeout") }}
{{- else if eq .Values.sidecar.capture "NodeAgent" }}
{{- fail "sidecar.capture is NodeAgent, which needs nodeAgent.enabled" }}
{{- end }}
{{- with (.Values.inspector).url }}
{{- $_ := set $settings "inspector" (dict "url" (trimSuffix "/" .) "enabled" ($.Values.inspector.enabled | default false)) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cb4a.metadata" (list . "cb4a-settings") | nindent 2 }}
data:
  settings.json: {{ toPrettyJson $settings | quote }}
