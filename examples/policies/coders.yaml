apiVersion: cb4a.io/v1alpha1
kind: Cb4aPolicy
metadata: {name: coders, namespace: agents}
spec:
  podSelector: {matchLabels: {app: coder}}
  mode: Enforce
  rules:
    - {name: acme-token, type: HARD, tier: 4, pattern: "acme_[A-Za-z0-9]{20,}", reason: internal credential}
    - {name: prod-writes, type: SOFT, tier: 3, when: 'effect.host == "crm.prod.svc" && effect.class != "read"', reason: production data}
  deny:
    - {name: no-payouts, when: 'tool.name == "create_payout"', reason: agents never pay out}
  clear:
    - name: agent-branches
      when: >-
        has(effect.git) && effect.host == "github.com" && !effect.git.force && size(effect.git.refs) > 0
        && effect.git.refs.all(ref, ref.startsWith("refs/heads/agent/"))
  passthrough: [{host: db.prod.svc, port: 5432}]
  approval: {window: 30m, hold: 30m, tokenTTL: 5m}
