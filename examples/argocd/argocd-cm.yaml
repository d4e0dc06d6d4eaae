# Merge these keys into argocd-cm. If it has resource.exclusions already, add to that list.
apiVersion: v1
kind: ConfigMap
metadata: { name: argocd-cm, namespace: argocd }
data:
  resource.exclusions: |
    - apiGroups: [cb4a.io]
      kinds: [ToolApproval, Cb4aFreeze]
      clusters: ["*"]
  resource.customizations.health.cb4a.io_Cb4aPolicy: |
    local status = obj.status
    if status == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not seen this generation."}
    end
    local message = status.sidecars .. " of " .. status.pods .. " sidecars run this generation."
    for _, condition in ipairs(status.conditions) do
      if condition.type == "Ready" and condition.status ~= "True" then
        return {status = "Degraded", message = condition.message}
      end
      if condition.type == "AsWritten" and condition.status == "False" then
        message = message .. " " .. condition.message
      end
      if condition.type == "Overridden" and condition.status == "True" then
        message = message .. " " .. condition.message
      end
    end
    return {status = "Healthy", message = message}
