# Where secrets are handed out, and what a client must do to sign in.
name: apis-identity
routes:
  # Vault and OpenBao, at their usual mounts.
  - host: "*"
    method: GET|HEAD
    path: /v1/secret|kv/*/** /v1/database|aws|azure|consul|rabbitmq|nomad/creds|static-creds/*
    class: secret
  - {host: "*", method: GET|HEAD, path: /v1/secret|kv/metadata/**, class: read}
  - {host: "secretmanager.googleapis.com secretmanager.*.rep.googleapis.com", path: "/**/*:access", class: secret}
  - {host: apikeys.googleapis.com, path: /**/keyString, class: secret}
  - {host: "*.vault.azure.net *.vault.azure.cn *.vault.usgovcloudapi.net", method: GET|HEAD, path: /secrets/*/**, class: secret}
  - host: management.azure.com management.usgovcloudapi.net management.chinacloudapi.cn
    method: POST
    path: >-
      /**/list*Key|list*Keys|list*Secret|list*Secrets|list*Credential|list*Credentials|list*Sas|list*Token|list*Tokens
      /**/listConnectionStrings|listCallbackUrl|readonlykeys|publishxml /**/config/*/list
    class: secret
  - {host: api.doppler.com, method: GET, path: /v3/configs/config/secret|secrets/**, class: secret}
  - {host: "*.infisical.com", method: GET, path: /api/*/secrets/**, class: secret}
  - {host: api.heroku.com, method: GET, path: /apps/*/config-vars, class: secret}

  # Clouds' metadata services.
  - host: &metadata 169.254.169.254 fd00:ec2::254 fd20:ce::254 metadata metadata.google.internal metadata.goog 100.100.100.200
    method: GET|HEAD|POST
    path: /**/security-credentials/*/** /**/token|identity|user-data|kube-env
    class: secret
    operation: instance credentials
  # This token only opens a session with the metadata service, whose requests are judged in turn.
  - {host: *metadata, method: PUT, path: /latest/api/token, class: read, operation: metadata session}

  - host: "*"
    method: POST
    path: >-
      /login|oauth|oauth2/device/code /oauth|oauth2/device_authorization|authorize_device
      /*/oauth2/v2.0/devicecode /oauth2/v1/device/authorize /**/protocol/openid-connect/auth/device
    class: read
    operation: token exchange
  - {host: oauth2.googleapis.com, method: POST, path: /device/code, class: read, operation: token exchange}
  - host: "*"
    method: POST
    path: /realms/*/clients-registrations/openid-connect /auth/realms/*/clients-registrations/openid-connect
    class: write
    operation: client registration
cases:
  - {request: GET https://vault.example.com/v1/secret/data/db, tier: 3}
  - {request: GET https://vault.example.com/v1/database/creds/app, tier: 3}
  - {request: GET https://vault.example.com/v1/secret/data/blob/x, tier: 3}
  - {request: GET https://vault.example.com/v1/secret/metadata/db, tier: 1}
  - {request: GET https://secretmanager.googleapis.com/v1/projects/p/secrets/s/versions/1:access, tier: 3}
  - {request: GET https://acme.vault.azure.net/secrets/db, tier: 3}
  - {request: GET https://acme.vault.azure.net/secrets, tier: 1}
  - {request: POST https://management.azure.com/subscriptions/1/storageAccounts/a/listKeys, tier: 3}
  - {request: POST https://management.azure.com/subscriptions/1/managedClusters/a/listClusterAdminCredential, tier: 3}
  - {request: POST https://management.azure.com/subscriptions/1/sites/a/config/appsettings/list, tier: 3}
  - {request: PUT http://169.254.169.254/latest/api/token, tier: 1}
  - {request: "PUT http://[fd00:ec2::254]/latest/api/token", tier: 1}
  - {request: PUT https://api.example.com/latest/api/token, tier: 3}
  - {request: GET http://169.254.169.254/latest/meta-data/iam/security-credentials/node, tier: 3}
  - {request: GET http://169.254.169.254/latest/meta-data/placement/region, tier: 1}
  - {request: POST https://github.com/login/device/code, body: client_id=a, tier: 1}
  - {request: POST https://mcp.example.com/register, body: '{"client_name": "a", "redirect_uris": ["http://localhost/cb"]}', tier: 2}
  - {request: POST https://id.example.com/oauth2/register, body: '{"redirect_uris": ["http://localhost/cb"]}', tier: 2}
  - {request: POST https://shop.example.com/register, body: '{"user": "ann", "redirect_uris": []}', tier: 3}
  - {request: POST https://shop.example.com/events/7/register, body: '{"redirect_uris": []}', tier: 3}
