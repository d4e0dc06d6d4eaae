{{- $labels := merge (include "cb4a.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitors }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: cb4a-operator, namespace: {{ .Release.Namespace }}, labels: {{ toJson $labels }}}
spec:
  selector:
    matchLabels:
      {{- include "cb4a.selector" "operator" | nindent 6 }}
  podMetricsEndpoints: [{port: status}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: cb4a-sidecars, namespace: {{ .Release.Namespace }}, labels: {{ toJson $labels }}}
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {cb4a.io/injected: "true"}
  podMetricsEndpoints: [{port: cb4a-status}]
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: cb4a, namespace: {{ .Release.Namespace }}, labels: {{ toJson $labels }}}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cb4a-dashboard, namespace: {{ .Release.Namespace }}, labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}}
data:
  cb4a.json: {{ .Files.Get "files/dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
