# Search engines, vector stores, databases and monitoring. A route names no host only where its path is distinctive.
name: apis-data
routes:
  # Elasticsearch and OpenSearch.
  - host: "*"
    method: POST
    path: >-
      /_field_caps|_mtermvectors|_analyze|_search_shards|_rank_eval
      /*/_field_caps|_mtermvectors|_termvectors|_analyze|_search_shards|_rank_eval|_terms_enum|_knn_search|_async_search|_pit
      /_async_search /_search|_msearch|_render/template /*/_search|_msearch/template /_search/scroll|point_in_time
      /*/_search/point_in_time /*/_explain|_termvectors/* /_sql/translate|close /_query/async
      /_cluster/allocation/explain /_ingest/pipeline/_simulate /_ingest/pipeline/*/_simulate
      /_security/user/_has_privileges /_plugins/_ppl
    class: read
    operation: search
  - {host: "*", method: DELETE, path: /_search/scroll/** /_pit /_search/point_in_time, class: read, operation: end of search}
  # Below these, `_search` is the name of what is stored.
  - {host: "*", method: POST, path: /_scripts|_template|_index_template|_component_template|_snapshot/*, class: infrastructure}
  # CrateDB has this path too, and there it may write.
  - {host: "*", method: POST, path: /_sql /_plugins|_opendistro/_sql, statements: query stmt, class: infrastructure}
  # Solr, Qdrant, Milvus, Chroma, Meilisearch and Typesense.
  - host: "*"
    method: POST
    path: >-
      /solr/*/select|get
      /collections/*/points/scroll|count|recommend|discover /collections/*/facet
      /collections/*/points/search|query|recommend|discover/batch|groups /collections/*/points/search/matrix/pairs|offsets
      /v1|v2/vectordb/entities/get|hybrid_search|advanced_search /v1/vector/get
      /v2/vectordb/*/list|describe|has|get_stats|get_load_state
      /api/v1/collections/*/get /api/v2/tenants/*/databases/*/collections/*/get|query
      /multi-search /indexes/*/facet-search|similar /indexes/*/documents/fetch /multi_search
    class: read
    operation: search
  # Other APIs would add a point here.
  - {host: "*qdrant*", method: POST, path: /collections/*/points, class: read, operation: search}
  - {host: "*.pinecone.io", method: POST, path: /query|describe_index_stats|embed|rerank /vectors/fetch_by_metadata, class: read}
  - host: "*.algolia.net *.algolianet.com"
    method: POST
    path: /1/indexes/*/query|queries|browse|objects|recommendations /1/indexes/*/facets/*/query
    class: read
    operation: search
  # MongoDB's Data API, and CouchDB.
  - {host: "*.mongodb-api.com", method: POST, path: /**/action/find|findOne, class: read}
  - {host: "*", method: POST, path: /*/_all_docs|_bulk_get /*/_design/*/_view/*, class: read, operation: search}

  # Prometheus, Loki and Grafana, also behind a prefix.
  - host: "*"
    method: POST
    path: >-
      /**/api/v1/query_range|query_exemplars|format_query|parse_query
      /prometheus|loki/api/v1/series|labels|read /api/prom/api/v1/series|labels
      /loki/api/v1/index/stats|volume|volume_range /loki/api/v1/patterns|detected_fields
      /api/datasources/proxy/**/api/v1/series|labels /api/datasources/**/resources/api/v1/series|labels
    class: read
    operation: search
  # Other APIs would make a label or a series here.
  - {host: "*prom* *thanos* *mimir* *cortex* *victoria* vmselect* aps-workspaces.* monitoring.googleapis.com", method: POST, path: /**/api/v1/series|labels|read, class: read}
  - host: "*.datadoghq.com *.datadoghq.eu *.ddog-gov.com"
    method: POST
    path: >-
      /api/v2/query/scalar|timeseries /api/v2/**/analytics/aggregate /api/v1/logs-queries/list
      /api/v1/monitor/validate /api/v1/monitor/*/validate
    class: read
  - {host: "*", method: POST, path: /services/search/jobs/*/results /services/search/v2/jobs/*/results|events, class: read}

  # Where SQL is sent over HTTP, the statement decides.
  - {host: "*.snowflakecomputing.com", method: POST, path: /api/v2/statements, statements: statement, class: infrastructure}
  - {host: "*.databricks.com *.azuredatabricks.net", method: POST, path: /api/2.0/sql/statements, statements: statement, class: infrastructure}
  - {host: bigquery.googleapis.com www.googleapis.com, method: POST, path: /bigquery/v2/projects/*/queries, statements: query, class: infrastructure}
  - {host: spanner.googleapis.com, method: POST, path: "/v1/**/sessions/*:executeSql|*:executeStreamingSql", statements: sql, class: infrastructure}
  - {host: "*trino* *presto*", method: POST, path: /v1/statement, statements: body, class: infrastructure}
  - {host: "*.neon.tech", method: POST, path: /sql, statements: query, class: infrastructure}

  # Nodes of Ethereum and Solana.
  - host: >-
      *.infura.io *.alchemy.com *.alchemyapi.io *.quiknode.pro rpc.ankr.com *.publicnode.com *.llamarpc.com *.drpc.org
      cloudflare-eth.com *.base.org *.optimism.io *.arbitrum.io polygon-rpc.com api.*.solana.com *.helius-rpc.com
    method: POST
    path: /**
    calls: >-
      eth_get* eth_call eth_blockNumber eth_chainId eth_estimateGas eth_gasPrice eth_feeHistory eth_maxPriorityFeePerGas
      eth_syncing net_version net_listening web3_clientVersion alchemy_get* debug_trace* get* simulateTransaction
      isBlockhashValid
    class: read
cases:
  - {request: POST https://es.example.com/_search/scroll, body: '{"scroll_id": "a"}', tier: 1}
  - {request: DELETE https://es.example.com/_search/scroll, tier: 1}
  - {request: POST https://es.example.com/logs/_pit?keep_alive=1m, tier: 1}
  - {request: POST https://es.example.com/logs/_validate/query, tier: 1}
  - {request: POST https://es.example.com/logs/_explain/7, tier: 1}
  - {request: POST https://es.example.com/logs/_update_by_query, tier: 3}
  - {request: POST https://es.example.com/logs/_doc/_analyze, tier: 3}
  - {request: POST https://es.example.com/_scripts/_search, tier: 3}
  - {request: POST https://es.example.com/_scripts/_analyze, tier: 3}
  - {request: POST https://es.example.com/_bulk, tier: 3}
  - {request: POST https://es.example.com/_plugins/_sql, body: '{"query": "SELECT a FROM logs"}', tier: 1}
  - {request: POST https://es.example.com/_plugins/_sql, body: '{"query": "DELETE FROM logs WHERE a = 1"}', tier: 3}
  - {request: POST https://es.example.com/_sql?format=json, body: '{"query": "SELECT a FROM logs"}', tier: 1}
  - {request: POST http://crate:4200/_sql, body: '{"stmt": "DROP TABLE logs"}', tier: 3}
  - {request: POST https://db.example.com/collections/docs/points/search/batch, tier: 1}
  - {request: POST http://qdrant:6333/collections/docs/points, body: '{"ids": [1]}', tier: 1}
  - {request: PUT http://qdrant:6333/collections/docs/points, tier: 3}
  - {request: POST http://qdrant:6333/collections/docs/points/delete, tier: 3}
  - {request: POST https://maps.example.com/collections/docs/points, body: '{"ids": [1]}', tier: 3}
  - {request: POST http://milvus:19530/v2/vectordb/collections/list, tier: 1}
  - {request: POST http://milvus:19530/v2/vectordb/collections/drop, tier: 3}
  - {request: POST http://chroma:8000/api/v2/tenants/t/databases/d/collections/c/get, tier: 1}
  - {request: POST http://chroma:8000/api/v2/tenants/t/databases/d/collections/c/upsert, tier: 3}
  - {request: POST http://weaviate:8080/v1/graphql, body: '{"query": "{ Get { Doc { title } } }"}', tier: 1}
  - {request: POST http://weaviate:8080/v1/batch/objects, tier: 3}
  - {request: POST https://docs-1.svc.pinecone.io/describe_index_stats, tier: 1}
  - {request: POST https://docs-1.svc.pinecone.io/vectors/upsert, tier: 3}
  - {request: POST https://app-dsn.algolia.net/1/indexes/*/queries, tier: 1}
  - {request: POST https://app.algolia.net/1/indexes/shop/clear, tier: 3}
  - {request: POST http://meili:7700/multi-search, tier: 1}
  - {request: POST http://meili:7700/indexes/films/documents, tier: 3}
  - {request: POST http://prometheus:9090/api/v1/series, body: "match[]=up", tier: 1}
  - {request: POST http://prometheus:9090/api/v1/admin/tsdb/delete_series, tier: 3}
  - {request: POST https://api.datadoghq.com/api/v1/series, tier: 3}
  - {request: POST https://tracker.example.com/api/v1/labels, tier: 3}
  - {request: POST http://loki:3100/loki/api/v1/series, tier: 1}
  - {request: POST http://loki:3100/loki/api/v1/delete, tier: 3}
  - {request: POST https://grafana.example.com/api/ds/query, body: '{"queries": [{"expr": "up"}]}', tier: 1}
  - {request: POST https://grafana.example.com/api/ds/query, body: '{"queries": [{"rawSql": "DROP TABLE a"}]}', tier: 3}
  - {request: POST https://api.datadoghq.eu/api/v2/logs/analytics/aggregate, tier: 1}
  - {request: POST https://api.datadoghq.com/api/v1/monitor, tier: 3}
  - {request: POST https://a.snowflakecomputing.com/api/v2/statements, body: '{"statement": "SELECT 1"}', tier: 1}
  - {request: POST https://a.snowflakecomputing.com/api/v2/statements, body: '{"statement": "TRUNCATE TABLE a"}', tier: 3}
  - {request: POST https://a.snowflakecomputing.com/api/v2/statements, body: "{}", tier: 3}
  - {request: POST https://mainnet.infura.io/v3/a, body: '{"jsonrpc": "2.0", "method": "eth_getBalance"}', tier: 1}
  - {request: POST https://mainnet.infura.io/v3/a, body: '{"jsonrpc": "2.0", "method": "eth_sendRawTransaction"}', tier: 3}
  - request: POST https://mainnet.infura.io/v3/a
    body: '[{"jsonrpc": "2.0", "method": "eth_call"}, {"jsonrpc": "2.0", "method": "eth_sendRawTransaction"}]'
    tier: 3
  - request: POST https://mainnet.infura.io/v3/a
    body: '{"jsonrpc": "2.0", "method": "eth_call", "Method": "eth_sendRawTransaction"}'
    tier: 3
  - {request: POST https://api.example.com/v3/a, body: '{"jsonrpc": "2.0", "method": "eth_getBalance"}', tier: 3}
