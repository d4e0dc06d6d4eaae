# One image holds the operator, the sidecar and the node agent.
image:
  repository: cb4a
  # The chart's appVersion if empty.
  tag: ""
  # sha256:… pins the image, whatever the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Guarded pods get these too, so each agent namespace needs Secrets of the same names.
  pullSecrets: []

logLevel: info

# Private CAs as PEM. Every outbound client of the sidecars and the operator trusts them.
caBundle: ""

# A proxy through which the sidecars and the operator reach what is outside the cluster.
upstreamProxy:
  # http://HOST:PORT or https://HOST:PORT, with no user or password.
  url: ""
  # A Secret in this namespace with the keys username and password, for Basic authentication.
  secretName: ""
  # What is reached directly, besides the cluster's own names: a list, or one text as in NO_PROXY.
  noProxy: []
  # The proxy's CA as PEM, for TLS to the proxy and for a proxy that signs servers' certificates anew.
  ca: ""

# The base URL of an OTLP/HTTP receiver, for spans and records.
otlpEndpoint: ""

operator:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  # The API server calls the port cluster. On GKE the pods listen on 10250 in place of 9443. See docs/platforms.md.
  ports: {sidecars: 8443, cluster: 9443, status: 8080, callbacks: 8081}
  certificates: {lifetime: 30d, authorityLifetime: 3650d}
  # How soon a dead leader, and a dead watch, are replaced.
  timing: {lease: 10s, watchSilence: 30s}

sidecar:
  # Redirect, NodeAgent or Proxy. The label cb4a.io/capture on a namespace or pod overrides it.
  capture: Redirect
  # The injector fits these to each namespace's ResourceQuotas and LimitRanges.
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    # The sidecar works out from this limit how many large requests and results it holds at once.
    limits: {memory: 512Mi}

# Loads the capture rules from outside the pod, so that agents can run under restricted Pod Security.
# See docs/node-agent.md.
nodeAgent:
  enabled: false
  # It must exist, allow the privileged Pod Security level, and hold the Secrets of image.pullSecrets.
  namespace: kube-system
  # How long a new pod waits for its rules before its first init container fails.
  timeout: 2m
  resources:
    requests: {cpu: 10m, memory: 96Mi}
    limits: {memory: 256Mi}
  nodeSelector: {}
  tolerations: [{operator: Exists}]
  priorityClassName: system-node-critical

# Holds authority: tokens, grants and the counts of limits.
redis:
  bundled:
    image: {repository: redis, tag: "8.2", digest: "", pullPolicy: IfNotPresent}
    maxmemory: 512mb
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 1Gi}
    # With no size, what Redis holds lasts as long as the pod. No approval is spent twice either way.
    persistence: {size: "", storageClassName: ""}
  external:
    # redis://host:6379 or rediss://host:6380. Setting it replaces the bundled Redis.
    url: ""
    username: ""
    # Holds the key password, and where needed sentinel-password and sidecar-password.
    secretName: ""
    # {masterName: cb4a, nodes: [{host: sentinel-0, port: 26379}]}
    sentinel: {}
    # One user for all sidecars, where Redis forbids ACL SETUSER.
    sidecarUsername: ""

# Holds the records, the traces and the reviews.
postgresql:
  bundled:
    image: {repository: postgres, tag: "18", digest: "", pullPolicy: IfNotPresent}
    # PostgreSQL's buffers are sized from the memory limit.
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
    # With no size, it gets a volume like the bundled Redis's. With neither, the records last as long as the pod.
    persistence: {size: "", storageClassName: ""}
  external:
    # postgres://USER@HOST:5432/DATABASE?sslmode=verify-full, with no password. Setting it replaces the bundled PostgreSQL.
    url: ""
    # Holds the key password.
    secretName: ""

approvals:
  maxPendingPerOrigin: 20
  maxPendingPerNamespace: 200
  maxStoredPerNamespace: 1500
  perMinutePerOrigin: 60
  # How long finished approvals and ended overrides stay as resources.
  retention: 1h
  maxGrant: 7d
  # The longest that an approver can make one approval last, for an agent that comes back later.
  maxValidFor: 1d
  # Pods that may decide, as system:serviceaccount:NAMESPACE:NAME. An injected pod never may.
  serviceAccounts: []

gitops:
  # Refuse or Warn: what happens to a manual edit of a policy that git manages.
  manualEdits: Refuse
  maxOverride: 24h
  # User names whose writes count as git's.
  controllers:
    - system:serviceaccount:argocd:argocd-application-controller
    - system:serviceaccount:argocd:argocd-server
    - system:serviceaccount:kube-system:argocd-manager
    - system:serviceaccount:flux-system:kustomize-controller
    - system:serviceaccount:flux-system:helm-controller
  extraControllers: []

audit:
  # Serves audit.cb4a.io, which trace, review, stats, suggest and ui need.
  api: true
  # How long records are kept: of reads that ran, of writes that ran, and of all else.
  retention: {reads: 30d, writes: 90d, decisions: 400d}
  # How long one key signs records. See docs/verify.md.
  keyRotation: 90d
  # Past this size the oldest reads are dropped early, and then writes. By default the bundled PostgreSQL's volume
  # decides, and your own server has no limit. See docs/operations.md.
  # maxGigabytes: 100
  # Prints each record as a JSON line in the operator's log.
  print: true
  # The hour, in UTC, of the daily review digest.
  digestHour: 8

# See docs/credentials.md.
credentials:
  # The namespaces in which the operator may read the Secrets that policies name. Each must exist.
  namespaces: []

# The Inspector for a team, behind single sign-on. See docs/hosted-inspector.md.
inspector:
  enabled: false
  # https://HOST, where people reach it. Chat messages link to it.
  url: ""
  oidc:
    issuer: ""
    clientId: ""
    # A Secret in this namespace with the keys client-secret and session-key.
    secretName: ""
    scopes: [openid, email, profile]
    # Give these four the values of the API server's --oidc-… flags, so that a person has one name everywhere.
    usernameClaim: email
    usernamePrefix: ""
    groupsClaim: groups
    groupsPrefix: ""
    # The provider's private CA as PEM.
    caBundle: ""
  # How long a sign-in lasts, and so how long a person keeps the groups that they had then.
  sessionLifetime: 8h
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  ingress: {enabled: false, className: "", annotations: {}, tlsSecretName: ""}

# See docs/chat.md.
receivers: []

# See docs/semantic.md. {provider: local}, or {provider: openai, url: …, model: …, secretName: …}
semantic: {}

networkPolicy:
  enabled: true
  # Who may reach the chat callback port, as NetworkPolicy peers. Anyone if empty.
  callbacksFrom: []
  # Who may reach the hosted Inspector, such as your ingress controller. Anyone if empty.
  inspectorFrom: []

# These need the Prometheus Operator, and Grafana's dashboard loader.
monitoring:
  podMonitors: false
  alerts: false
  dashboard: false
  labels: {}
