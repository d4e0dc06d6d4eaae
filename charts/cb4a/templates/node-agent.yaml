{{- if (.Values.nodeAgent).enabled }}
{{- $agent := include "cb4a.nodeAgent" . | fromJson }}
{{- $subject := dict "kind" "ServiceAccount" "name" "cb4a-node-agent" "namespace" $agent.namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ $agent.namespace | quote }}
  {{- include "cb4a.clusterMetadata" (list . "cb4a-node-agent") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "cb4a.clusterMetadata" (list . "cb4a-node-agent") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "cb4a.clusterMetadata" (list . "cb4a-node-agent") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cb4a-node-agent}
subjects: [{{ toJson $subject }}]
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ $agent.namespace | quote }}
  {{- include "cb4a.clusterMetadata" (list . "cb4a-node-agent") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects: [{{ toJson $subject }}]
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: {{ $agent.namespace | quote }}
  {{- include "cb4a.clusterMetadata" (list . "cb4a-node-agent") | nindent 2 }}
spec:
  # Two agents on a node do no harm, so the old one stays until the new one is ready.
  updateStrategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "cb4a.selector" "node-agent" | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cb4a.selector" "node-agent" | nindent 8 }}
    spec:
      serviceAccountName: cb4a-node-agent
      # It finds a pod's network through the pod's processes.
      hostPID: true
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") $agent.nodeSelector | toJson }}
      {{- range $field, $value := merge (dict "imagePullSecrets" .Values.image.pullSecrets) (pick $agent "tolerations" "priorityClassName") }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      containers:
        - name: node-agent
          image: {{ include "cb4a.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, /app/dist/node-agent.js]
          env:
            - {name: CB4A_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: CB4A_STATUS_PORT, value: "8080"}
            - {name: CB4A_LOG_LEVEL, value: {{ .Values.logLevel }}}
          ports: [{name: status, containerPort: 8080}]
          startupProbe: {httpGet: {path: /, port: status}, periodSeconds: 1, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /, port: status}, timeoutSeconds: 5, failureThreshold: 6}
          resources: {{ toJson $agent.resources }}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            # To open another process's network namespace, to enter it, and to load rules there.
            capabilities: {drop: [ALL], add: [SYS_PTRACE, SYS_ADMIN, NET_ADMIN]}
            seccompProfile: {type: RuntimeDefault}
            # The default profiles of these two hide the processes of the node and of other pods.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
{{- end }}
