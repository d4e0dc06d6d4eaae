apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: cb4a, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/cb4a.git
    path: charts/cb4a
    helm:
      valuesObject:
        image: {repository: registry.example.com/cb4a}
  destination: {server: https://kubernetes.default.svc, namespace: cb4a-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, RespectIgnoreDifferences=true]
  # The operator writes these, and the chart leaves them out.
  ignoreDifferences:
    - {group: admissionregistration.k8s.io, kind: MutatingWebhookConfiguration, jqPathExpressions: [".webhooks[]?.clientConfig.caBundle"]}
    - {group: admissionregistration.k8s.io, kind: ValidatingWebhookConfiguration, jqPathExpressions: [".webhooks[]?.clientConfig.caBundle"]}
    - {group: apiregistration.k8s.io, kind: APIService, jsonPointers: [/spec/caBundle]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: policies, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/cb4a.git
    path: examples/policies
  destination: {server: https://kubernetes.default.svc}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # The CRD may come in the same sync.
    syncOptions: [SkipDryRunOnMissingResource=true]
