# The agent holds placeholders, and never these Secrets. See docs/credentials.md.
apiVersion: cb4a.io/v1alpha1
kind: Cb4aPolicy
metadata: {name: keys, namespace: agents}
spec:
  podSelector: {matchLabels: {app: coder}}
  credentials:
    - name: anthropic
      hosts: [api.anthropic.com]
      env: ANTHROPIC_API_KEY
      token: {secretName: anthropic, key: api-key}
    - name: github
      hosts: [github.com, api.github.com]
      env: GITHUB_TOKEN
      token: {secretName: github-bot, key: token}
    - name: crm
      hosts: [crm.example.com]
      env: CRM_TOKEN
      oauth2: {tokenUrl: "https://id.example.com/oauth/token", secretName: crm-client, scopes: [contacts.read]}
    - name: aws
      hosts: [reports.s3.eu-west-1.amazonaws.com]
      aws: {secretName: aws-reports}
    - name: orders
      hosts: [orders.prod.svc]
      env: PGPASSWORD
      postgres: {secretName: orders-db, key: password}
