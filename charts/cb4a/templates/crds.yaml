{{- /* As templates, so that upgrades reach them. Uninstalling keeps them, and with them every policy. */}}
{{- range $path, $_ := .Files.Glob "files/*.cb4a.io.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $_ := set $definition.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false") }}
---
{{ toYaml $definition }}
{{- end }}
