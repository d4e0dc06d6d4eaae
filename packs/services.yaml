# Clients of clusters, clouds and hosted services. They list only what their verbs alone would get wrong.
name: services
programs:
  - name: kubectl oc k
    inert: --dry-run
    options: -n --namespace --context --kubeconfig --cluster --user -s --server --as -o --output -l --selector -f -c --container
    overHttp: true
    commands:
      get|describe|logs|top|explain|diff|wait|events|version|cluster-info|api-*|kustomize|completion: read
      auth can-i|whoami: read
      rollout status|history: read
      config view|get-*|current-context: read
      get secret|secrets|secret/*|secrets/*|*,secret*|secret*,*: secret
      create token: secret
      view-secret|extract: secret
      config view --raw|--flatten: secret
      whoami -t|--show-token: secret
      config|port-forward: write
      create *role*|serviceaccount: privilege
      auth reconcile: privilege
      certificate|debug|proxy|attach: privilege
      annotate|label|taint|expose|run|autoscale|rollout: infrastructure
      exec|rsh|run *: remote
  - name: docker podman nerdctl docker-compose podman-compose crictl buildah
    inert: --dry-run
    options: >-
      -H --host --context -f --file -p --project-name --profile --env-file -e --env -u --user -w --workdir -v --volume
      --name --network --entrypoint --platform --mount
    commands:
      ps|images|logs|top|port|stats|events|history|diff: read
      system df: read
      compose ps|logs|config|ls|images|top: read
      build|pull|tag|save|load: write
      buildx|image|compose build|pull: write
      push: send
      image|compose push: send
      buildx build --push: send
      rmi|down: destroy
      compose down: destroy
      swarm leave: destroy
      swarm join-token: secret
      up|run: infrastructure
      compose up|run: infrastructure
      exec|run *: remote
      compose|container exec|run *: remote
  - { name: docker-credential-desktop docker-credential-pass docker-credential-ecr-login, commands: { get: secret } }
  # Providers may act on files and databases too, so these are not left to the wire.
  - name: terraform tofu terragrunt
    commands:
      plan|show|output|graph|providers: read
      state|workspace list|show: read
      run-all plan|output: read
      init|fmt|get|test: write
      workspace select|new: write
      state pull: secret
      output -json $: secret
      output *secret*|*password*|*token*|*key*: secret
      taint|force-unlock: destroy
      state push: destroy
      refresh|untaint: infrastructure
  - name: pulumi cdk aws-cdk cdktf sam serverless sls sst
    options: -s --stack --profile
    commands:
      preview|synth|synthesize|doctor|about: read
      stack output: read
      up|destroy|refresh --preview-only: read
      --show-secrets: secret
      "** output --show-secrets": secret
      config get: secret
      build|package|init: write
      stack select: write
      up|refresh|bootstrap: infrastructure
      down: destroy
  - name: helm helmfile
    inert: --dry-run
    options: -n --namespace --kube-context --kubeconfig --description --set -f --values
    overHttp: true
    commands: { template|lint|env|diff: read, repo|dependency|dep|package|pull|create: write, un: destroy }
  - { name: kustomize, commands: { build: read, edit|create: write } }
  - { name: minikube kind k3d, commands: { docker-env|ip: read } }
  - name: ansible ansible-playbook salt
    inert: --help
    class: infrastructure
    commands: { --syntax-check|--list-hosts|--list-tasks|--list-tags: read, --check: code }
  - { name: ansible-vault, commands: { view|decrypt: secret } }

  - name: aws awscli
    inert: --dry-run --dryrun
    options: --profile --region --output --endpoint-url --query
    overHttp: true
    commands:
      "* help $": read
      "* * help $": read
      logs tail|filter-log-events: read
      dynamodb scan|query: read
      s3api head-*: read
      configure get|list|list-profiles: read
      configure get *secret*|*token*: secret
      configure export-credentials: secret
      secretsmanager *get-secret-value: secret
      kms decrypt: secret
      ecr|ecr-public get-login*: secret
      sts get-session-token|get-federation-token: secret
      eks get-token: secret
      codeartifact get-authorization-token: secret
      rds generate-db-auth-token: secret
      --with-decryption: secret
      eks update-kubeconfig: write
      configure: write
      s3 rb: destroy
      kms schedule-key-deletion|disable-key: destroy
      ec2 release-*: destroy
      s3 presign: send
      s3 mb: infrastructure
  - name: gcloud gsutil
    inert: --dry-run
    options: --project --account --format --zone --region
    overHttp: true
    commands:
      secrets versions access: secret
      "** print-access-token|print-identity-token|config-helper|get-key-string": secret
      config set: write
      container clusters get-credentials: write
      rb: destroy
  - name: bq
    inert: --dry_run
    overHttp: true
    commands: { query: sql }
  - name: az
    inert: --dryrun --what-if
    options: --subscription -o --output
    overHttp: true
    commands:
      keyvault secret show|download: secret
      account get-access-token: secret
      "** keys|credential|appsettings|connection-string list|show": secret
      "** list-keys|show-connection-string|list-publishing-*|generate-sas": secret
      "** what-if": read
      account set: write
      aks get-credentials: write
  - name: gh
    inert: --dry-run
    options: -R --repo -t --title -b --body
    overHttp: true
    commands:
      auth token|git-credential: secret
      auth status -t|--show-token: secret
      config get *token*: secret
      pr checks: read
      run watch: read
      search|browse: read
      repo clone: write
      pr|mr checkout: write
      workflow|ci run: infrastructure
      pr|mr|issue|gist|release create: send
      "* comment": send
      pr review: send
  - { name: glab, like: gh, commands: { variable get|export: secret } }

  - name: heroku
    options: -a --app
    overHttp: true
    commands:
      config|config:get|auth:token|pg:credentials:url|redis:credentials: secret
      apps|ps|releases|addons: read
      run: infrastructure
  - name: vercel vc
    overHttp: true
    commands: { env pull: secret, pull: secret, build|dev|link: code, $: infrastructure }
  - { name: netlify netlify-cli ntl, overHttp: true, commands: { env:get|env:list: secret, build|dev: code } }
  - name: railway
    overHttp: true
    commands: { variables|variable|vars !--set: secret, run: run, up: infrastructure, down: destroy }
  - name: fly flyctl
    options: -a --app
    overHttp: true
    commands: { auth token: secret, tokens create: secret, ssh: privilege }
  - name: wrangler
    inert: --dry-run
    overHttp: true
    commands: { dev|types|init: code, tail: read, auth token: secret, d1 execute --command: sql }
  - name: firebase firebase-tools
    inert: --dry-run
    overHttp: true
    commands: { functions:secrets:access|functions:config:get|login:ci: secret, emulators:*: code }
  - name: supabase
    inert: --dry-run
    overHttp: true
    commands: { projects api-keys: secret, gen|init|start: code, migration new: code, db diff|lint: read }
  - { name: stripe, overHttp: true, commands: { config --list: secret } }
  - name: doctl
    overHttp: true
    commands: { auth token: secret, databases connection: secret, registry docker-config: secret }
  - { name: neonctl neon turso pscale, overHttp: true, commands: { connection-string|cs: secret, auth token: secret } }
  - { name: databricks, overHttp: true, commands: { auth token: secret } }
  - name: argocd
    inert: --dry-run
    overHttp: true
    commands: { admin initial-password: secret, account generate-token: secret }
  - { name: huggingface-cli hf, overHttp: true, commands: { download: write, auth token: secret } }
  - { name: linode-cli hcloud oci velero consul nomad twilio, overHttp: true }
  - name: eksctl flux istioctl s3cmd mc azcopy
    inert: --dry-run
    overHttp: true
  - name: rclone
    inert: --dry-run
    commands: { ls*|size|about: read, sync|move|deletefile|dedupe: destroy, config show|dump: secret }
  - { name: restic borg, inert: --dry-run, commands: { snapshots: read, compact|recreate: destroy } }

  - name: vault bao
    overHttp: true
    commands: { read|unwrap: secret, kv get: secret, print token: secret, operator seal: destroy, "* disable": destroy }
  - name: op bw bws pass gopass doppler infisical sops chamber dotenvx teller secret-tool keyring
    options: -p --project -c --config --env --env-file -f
    commands:
      read|get|show|secrets|decrypt|export|env|inject|lookup: secret
      item|document|secret|configure get: secret
      -d|--decrypt: secret
      secrets --only-names: read
      run|exec ** env|printenv: secret
      run: run
      run --command: shell
      exec --: run
      exec-env *: shell
  - name: pass gopass
    class: secret
    commands: { $: read, ls|list|find: read, rm|delete|remove: destroy, insert|edit|generate: privilege }
  - name: aws-vault
    commands: { exec *: run, exec * env|printenv: secret, exec --json|-j: secret, export|login: secret }
  - { name: security, commands: { find-*-password -w|-g: secret, dump-keychain|export: secret } }
  - name: openssl gpg keytool
    commands: { x509|s_client|dgst|rand|verify: read, req|gen*|enc: write, --export-secret-*: secret }
cases:
  - { command: terraform destroy -help, tier: 1 }
  - { command: kubectl delete ns prod --help --help=false, tier: 3 }
  - { command: helm uninstall web --description --dry-run, tier: 3 }
  - { command: kubectl help drain, tier: 1 }
  - { command: aws ec2 terminate-instances help, tier: 1 }
  - { command: gh repo delete acme/api -h, tier: 1 }
  - { command: gh issue create --title --help, tier: 3 }
  - { command: kubectl exec api -- rm -rf / --help, tier: 4 }
  - { command: kubectl get secret db -o yaml --dry-run, tier: 3 }
  - { command: docker compose exec -T db psql -c 'select 1', tier: 1 }
  - { command: docker compose run --rm api rails db:drop, tier: 3 }
  - { command: ansible-playbook site.yml --syntax-check, tier: 1 }
  - { command: aws configure get output, tier: 1 }
  - { command: aws configure get aws_secret_access_key, tier: 3 }
  - { command: aws ssm get-parameter --name db --with-decryption, tier: 3 }
  - { command: terraform output -json, tier: 3 }
  - { command: pulumi destroy --preview-only, tier: 1 }
  - { command: heroku config -a shop, tier: 3 }
  - { command: pulumi stack output --show-secrets, tier: 3 }
  - { command: oc whoami -t, tier: 3 }
  - { command: security find-generic-password -s api -w, tier: 3 }
  - { command: op run -- npm test, tier: 2 }
  - { command: doppler run -- printenv, tier: 3 }
  - { command: chamber exec prod -- terraform destroy, tier: 3 }
  - { command: "wrangler d1 execute shop --command 'select 1'", tier: 1 }
