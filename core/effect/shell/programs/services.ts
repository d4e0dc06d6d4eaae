/**
 * What the general rule for verbs would get wrong about a CLI. Each entry is a comma-separated list of phrases, and a
 * phrase matches the words with which a command starts, its options aside. `*` is any run of characters.
 */
export interface Service {
  /** Its options that take a value, and may come before the verb. */
  valued?: string;
  /** It talks HTTP(S) to a server, so the sidecar judges the request itself. */
  overHttp?: boolean;
  read?: string;
  /** Changes nothing outside the pod. */
  local?: string;
  /** Changes the service, without destroying anything. */
  change?: string;
  secret?: string;
  send?: string;
  destroy?: string;
  privilege?: string;
}

const KUBECTL: Service = {
  valued: "-n --namespace --context --kubeconfig --cluster --user -s --server --as -o --output -l --selector -f -c",
  overHttp: true,
  secret: "get secret, get secrets, get secret/*, get secrets/*, get *,secret*, get secret*,*, create token",
  read: `get, describe, logs, top, explain, diff, wait, events, version, cluster-info, api-*, kustomize, auth can-i,
    auth whoami, rollout status, rollout history, config view, config get-*, config current-context`,
  local: "config, port-forward, completion",
  privilege: "create *role*, create serviceaccount, certificate, auth reconcile, debug, proxy, attach",
  change: "annotate, label, taint, expose, run, autoscale, rollout",
};

const DOCKER: Service = {
  valued: "-H --host --context -f --file -p --project-name --profile --env-file",
  read: "ps, images, logs, top, port, stats, events, history, diff, system df, compose ps, compose logs, compose config",
  local: "build, buildx build, pull, tag, save, load, image build, image pull, compose build, compose pull",
  send: "push, image push, compose push",
  destroy: "rmi, down, compose down, swarm leave",
  change: "up, compose up, run, compose run",
};

/** Its providers may act on files and databases too, so it is not left to the wire. */
const TERRAFORM: Service = {
  read: "plan, show, output, graph, providers, state list, state show, workspace list, workspace show",
  local: "init, fmt, get, test, workspace select, workspace new",
  secret: "state pull",
  destroy: "taint, force-unlock, state push",
  change: "refresh, untaint",
};

const HOSTED: Service = { overHttp: true };

/** CLIs by their names. Any other gets the general rule alone. */
export const SERVICES: Record<string, Service> = {
  "kubectl oc k": KUBECTL,
  "docker podman nerdctl docker-compose podman-compose crictl buildah": DOCKER,
  "terraform tofu terragrunt": TERRAFORM,
  helm: {
    valued: "-n --namespace --kube-context --kubeconfig",
    overHttp: true,
    read: "template, lint, env",
    local: "repo, dependency, dep, package, pull, create",
    destroy: "un",
  },
  kustomize: { read: "build", local: "edit, create" },
  "pulumi cdk sam serverless sls": {
    read: "preview, synth, stack output",
    local: "build, package, init, stack select",
    change: "up, refresh, bootstrap",
    destroy: "down",
  },
  aws: {
    valued: "--profile --region --output --endpoint-url --query",
    overHttp: true,
    secret: `secretsmanager *get-secret-value, kms decrypt, ecr get-login*, sts get-session-token, eks get-token,
      configure get, configure export-credentials`,
    read: "logs tail, logs filter-log-events, dynamodb scan, dynamodb query, s3api head-*",
    local: "eks update-kubeconfig, configure",
    destroy: "s3 rb, kms schedule-key-deletion, kms disable-key, ec2 release-*",
    send: "s3 presign",
    change: "s3 mb",
  },
  "gcloud gsutil": {
    valued: "--project --account --format --zone --region",
    overHttp: true,
    secret: "secrets versions access, auth print-*, auth application-default print-*",
    local: "config set, container clusters get-credentials",
    destroy: "rb",
  },
  az: {
    valued: "--subscription -o --output",
    overHttp: true,
    secret: "keyvault secret show, keyvault secret download, account get-access-token, * * keys list, * keys list",
    local: "account set, aks get-credentials",
  },
  "gh glab": {
    valued: "-R --repo",
    overHttp: true,
    secret: "auth token",
    read: "pr checks, run watch, search, browse",
    local: "repo clone, pr checkout, mr checkout",
    change: "workflow run, ci run",
    send: "pr create, mr create, issue create, gist create, release create, * comment, pr review",
  },
  "vault bao": { overHttp: true, secret: "read, kv get, unwrap", destroy: "operator seal, * disable" },
  "op bw pass gopass doppler infisical sops": { secret: "read, get, show, item get, secrets, secrets get, decrypt" },
  rclone: { read: "ls*, size, about", destroy: "sync, move, deletefile, dedupe" },
  "restic borg": { read: "snapshots", destroy: "compact, recreate" },
  "svn hg": { read: "st, di", local: "add, checkout, co, clone, pull, update, up", destroy: "revert, strip" },
  "zfs zpool btrfs": { destroy: "rollback" },
  "prisma alembic knex sequelize flyway liquibase drizzle-kit dbt": {
    read: "current, heads",
    local: "generate, format, init, revision, compile",
    destroy: "downgrade, rollback",
  },
  "ansible ansible-playbook salt": { change: "*" },
  "openssl gpg keytool": { read: "x509, s_client, dgst, rand, verify", local: "req, gen*, enc" },
  [`heroku vercel netlify fly flyctl wrangler firebase supabase railway doctl linode-cli hcloud oci eksctl argocd flux
    velero istioctl consul nomad stripe twilio s3cmd mc azcopy bq databricks`]: HOSTED,
};
