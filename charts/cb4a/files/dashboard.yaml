uid: cb4a
title: CB4A
schemaVersion: 39
time: {from: now-6h, to: now}
templating:
  list: [{name: source, type: datasource, query: prometheus}]
panels:
  - &panel
    type: timeseries
    datasource: {type: prometheus, uid: $source}
    title: Calls a second, by tier
    gridPos: {x: 0, "y": 0, w: 12, h: 8}
    targets: [{expr: "sum by (tier) (rate(cb4a_operator_calls_total[5m]))", legendFormat: "T{{tier}}"}]
  - <<: *panel
    title: Approvals an hour, by phase
    gridPos: {x: 12, "y": 0, w: 12, h: 8}
    targets: [{expr: "sum by (phase) (increase(cb4a_operator_approvals_total[1h]))", legendFormat: "{{phase}}"}]
  - <<: *panel
    title: Waiting for a person
    gridPos: {x: 0, "y": 8, w: 12, h: 8}
    targets: [{expr: max(cb4a_operator_pending_approvals), legendFormat: requests}]
  - <<: *panel
    title: Seconds to decide
    gridPos: {x: 12, "y": 8, w: 12, h: 8}
    targets: [{expr: "histogram_quantile(0.5, sum by (le) (rate(cb4a_operator_decision_seconds_bucket[1h])))", legendFormat: median}]
  - <<: *panel
    title: Connected sidecars
    gridPos: {x: 0, "y": 16, w: 12, h: 8}
    targets: [{expr: sum(cb4a_operator_sidecars), legendFormat: sidecars}]
  - <<: *panel
    title: Failures an hour
    gridPos: {x: 12, "y": 16, w: 12, h: 8}
    targets:
      - {expr: "sum(increase(cb4a_operator_record_gaps_total[1h]))", legendFormat: lost records}
      - {expr: 'sum(increase(cb4a_operator_chat_deliveries_total{result="failed"}[1h]))', legendFormat: chat}
      - {expr: "sum(increase(cb4a_sidecar_upstream_failures_total[1h]))", legendFormat: upstream}
