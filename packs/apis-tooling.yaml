# What development tools and agents' own libraries send, and the sites whose pages may have any name.
name: apis-tooling
routes:
  - host: cloudcode-pa.googleapis.com daily-cloudcode-pa.googleapis.com
    method: POST
    path: /v1internal:loadCodeAssist|v1internal:onboardUser|v1internal:recordCodeAssistMetrics
    class: read
    operation: model account
  - host: "*"
    method: POST
    path: /**/-/npm/v1/security/audits /**/-/npm/v1/security/audits/quick /**/-/npm/v1/security/advisories/bulk
    class: read
    operation: package audit
  - {host: api.osv.dev, method: POST, path: /v1/query|querybatch, class: read, operation: package audit}
  - {host: packagist.org, method: POST, path: /api/security-advisories, class: read, operation: package audit}
  - {host: ossindex.sonatype.org, method: POST, path: /api/v3/component-report, class: read, operation: package audit}
  # Sentry, whose projects are numbers, Langfuse and Zipkin.
  - host: "*"
    method: POST
    path: /**/api/0|1*|2*|3*|4*|5*|6*|7*|8*|9*/envelope /**/api/public/ingestion /**/api/v2/spans
    class: read
    operation: telemetry
  - {host: api.smith.langchain.com, method: POST, path: /runs/batch|multipart, class: read, operation: telemetry}
  - {host: api.openai.com, method: POST, path: /v1/traces/ingest, class: read, operation: telemetry}
  - {host: "*.posthog.com", method: POST, path: /batch|e, class: read, operation: telemetry}
  - host: "*"
    method: POST
    path: /**/info/lfs/objects/batch /**/info/lfs/locks|objects/verify /**/info/lfs/verify /**/info/lfs/objects/*/verify
    class: read
    operation: large file look-up
  - {host: lfs.github.com, method: POST, path: /*/*/objects/*/verify, class: read, operation: large file look-up}
  # gRPC methods whose names do not say that they change nothing.
  - host: "*"
    method: POST
    path: >-
      /grpc.health.v1.*|grpc.reflection.v1*/* /opentelemetry.proto.collector.*/Export
      /qdrant.Points/Scroll|Recommend*|Discover*|Facet /qdrant.Qdrant/HealthCheck
    class: read

  - host: >-
      docs.* developer.* developers.* learn.* *.readthedocs.io *.github.io *.wikipedia.org *.wiktionary.org
      github.com api.github.com *.githubusercontent.com stackoverflow.com *.stackexchange.com pkg.go.dev
      www.npmjs.com pypi.org crates.io rubygems.org unpkg.com cdn.jsdelivr.net
    method: GET|HEAD
    path: /**
    class: read
cases:
  - {request: POST https://packages.example.com/npm/-/npm/v1/security/audits/quick, tier: 1}
  - {request: POST https://o1.ingest.sentry.io/api/7/envelope/, tier: 1}
  - {request: POST https://sign.example.com/api/v1/envelope, tier: 3}
  - {request: POST https://git.example.com/acme/api.git/info/lfs/verify, tier: 1}
  - {request: POST https://lfs.github.com/acme/api/objects/0a1b/verify, tier: 1}
  - {request: POST https://git.example.com/acme/api.git/info/lfs/locks, tier: 3}
  - {request: GET https://shop.example.com/orders/1042/cancel, tier: 3}
  - {request: GET https://shop.example.com/users/delete/7, tier: 3}
  - {request: GET https://shop.example.com/api/cache/flush, tier: 3}
  - {request: GET https://shop.example.com/api/docs/7/delete, tier: 3}
  - {request: GET https://shop.example.com/admin/deleteUser.php?name=ann, tier: 3}
  - {request: GET https://shop.example.com/index.php?do=remove&item=3, tier: 3}
  - {request: GET https://shop.example.com/api/keys/key_9f2a/revoke, tier: 3}
  - {request: GET https://bank.example.com/transfer?to=7&amount=100, tier: 3}
  - {request: GET https://solr.example.com/solr/admin/collections?action=DELETE&name=a, tier: 3}
  - {request: GET https://shop.example.com/api/createUser?name=ann, tier: 3}
  - {request: GET https://shop.example.com/api/projects/7/force-delete, tier: 3}
  - {request: GET https://shop.example.com/api/logs?action=delete&id=7, tier: 3}
  - {request: GET https://shop.example.com/users/create?from=home, tier: 1}
  - {request: GET https://git.example.com/api/v4/projects/7/repository/branches/remove-old-api, tier: 1}
  - {request: GET https://shop.example.com/api/orders/7/cancel-reasons, tier: 1}
  - {request: GET https://bank.example.com/api/transfer/7, tier: 1}
  - {request: GET https://shop.example.com/api/events?action=remove&user_id=7, tier: 1}
  - {request: GET https://shop.example.com/search?q=delete, tier: 1}
  - {request: GET https://news.example.com/2026/11/stop-worrying, tier: 1}
  - {request: GET https://redis.io/commands/del/?utm_source=a, tier: 1}
  - {request: GET https://www.example.org/docs/16/truncate, tier: 1}
  - {request: GET https://learn.microsoft.com/en-us/rest/api/compute/disks/delete?view=rest-2024, tier: 1}
  - {request: GET https://docs.stripe.com/api/customers/delete, tier: 1}
  - {request: GET https://api.jquery.com/remove/, tier: 1}
  - {request: GET https://api.github.com/repos/pillarjs/send?type=all, tier: 1}
  - {request: GET https://packages.example.com/api/v1/crates/remove, tier: 1}
  - {request: GET https://packages.example.com/destroy?write=true, tier: 1}
  - {request: GET https://git.example.com/acme/api/-/blob/main/api/7/delete, tier: 1}
