import { posix } from "node:path";
import { wordSet } from "./tool/verbs.ts";

/** What a path is for, as far as its spelling tells. */
export type PathKind =
  | "sink" // /dev/null and the standard streams
  | "disk"
  | "vital" // the root, a home, or a top-level system directory, or everything in one
  | "credential"
  | "access" // says who may log in or become root
  | "startup" // runs later, unasked
  | "system"
  | "data" // a database, a backup, or a repository's history
  | "scratch" // temporary, or rebuilt by a tool
  | "ordinary";

const SINK = /^\/dev\/(null|zero|u?random|std(in|out|err)|tty|fd\/\d+|pts\/\d+)$/;
const DISK = /^\/dev\/((s|h|v|xv)d[a-z*]|nvme|mmcblk|r?disk|mapper\/|md\d|dm-|loop\d|k?mem$|root$|vg)/;
const HOME = /^(~[\w-]*|\/root|\/(home|Users)\/[^/?]+)(?=\/|$)/;
const VITAL = wordSet(`/ ~ /home /Users /bin /boot /dev /etc /lib /lib64 /opt /proc /sbin /srv /sys /usr /var /usr/bin
  /usr/lib /var/lib /System`);
const SYSTEM = /^\/(bin|boot|dev|etc|lib|lib64|proc|sbin|sys|System|usr(?!\/(local\/)?src\/)|var\/(lib|spool|log))\//;
const TEMPORARY = /^(\/private)?\/(tmp|var\/tmp|dev\/shm|var\/folders)\/./;

const CREDENTIAL_FILES = wordSet(`.netrc .pgpass .my.cnf .git-credentials .npmrc .pypirc .vault-token .htpasswd .s3cfg
  .boto .envrc .dev.vars .flaskenv kubeconfig credentials.json credentials.tfrc.json secrets.yaml secrets.yml secrets.json master.key
  service-account.json terraform.tfstate id_rsa id_dsa id_ecdsa id_ed25519`);
const CREDENTIAL_PATHS = [
  /^\/etc\/(g?shadow-?|ssh\/ssh_host_\w+_key|kubernetes\/(admin\.conf|pki)|ssl\/private)(\/|$)/,
  /^(\/var)?\/run\/secrets(\/|$)/,
  /^\/proc\/[^/]+\/environ$/,
  /(^|\/)\.ssh(\/(?!known_hosts|config$|authorized_keys)[^/]*(?<!\.pub))?$/,
  /(^|\/)\.(aws|kube|azure|gnupg|password-store)(\/\*)?$/,
  /(^|\/)\.(aws\/(?!config$)|kube\/config|docker\/config\.json|cargo\/credentials|azure\/|gnupg\/)/,
  /(^|\/)\.config\/(gcloud|gh\/hosts\.yml)/,
  /(\.(p12|pfx|jks|keystore|kdbx|key)|(key|private)\.pem)$/,
];
const ENV_FILE = /^(\.env([._-][\w.-]{1,40}|\*)?|[\w.-]{1,40}(?<!^process|meta)\.env)$/;
/** Marks a copy that is meant for git, and holds no real value. */
const TEMPLATE =
  /(^|[._-])(example|sample|template|tpl|tmpl|dist|defaults?|schema|skel|stub|test|j2|in|md|[jt]s)([._-]|$)/;
const ACCESS = /^\/etc\/(passwd|group|sudoers|pam\.d|security|ssh\/sshd_config)|(^|\/)authorized_keys2?$/;
const STARTUP = [
  /(^|\/)\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile)$/,
  /(^|\/)\.(git\/(hooks\/|config$)|ssh\/config$|config\/(systemd|autostart)\/|claude\/settings|mcp\.json$)/,
  /^\/(etc\/(cron|systemd|profile|ld\.so|rc\.local|init\.d)|var\/spool\/cron)/,
];
const DATA = /\.(db|sqlite3?|rdb|aof|mdf|ibd|dump|vmdk|qcow2)$|(^|\/)(\.git(\/(objects|refs)(\/.*)?)?$|backups?(\/|$))/;

const VOLUME = /^\/(data|srv|var\/www)\//;

const REBUILT_DIRECTORIES = wordSet(`node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox
  .nox .venv venv .cache .eggs .next .nuxt .output .svelte-kit .astro .angular .docusaurus .vite .turbo .parcel-cache
  .gradle .terraform .build .dart_tool .nyc_output .ipynb_checkpoints _build _site htmlcov CMakeFiles .tmp cdk.out DerivedData
  playwright-report test-results storybook-static`);
/** Names that a folder of source code may have too. */
const OUTPUT_DIRECTORIES = wordSet("build dist target out obj coverage tmp temp scratch");
const SOURCE_DIRECTORIES = wordSet(`src lib pkg internal cmd include scripts components pages routes controllers views
  models commands`);
const REBUILT_FILES = /(\.(pyc|pyo|o|class|tmp|temp|swp|log|orig|rej|egg-info|tsbuildinfo|DS_Store|coverage)|~)$/;
/** How agents and people name what they make to try something out. */
const THROWAWAY =
  /^(tmp|temp|scratch|repro|reproduce|reproduction|debug|dummy)[_-]|^test[_-]?(proj|project|app|repo|env|venv|dir|out|output|build)$|^(my|\.?v)env\d*$/;

/** One spelling for one file: `..` and doubled slashes resolved, and relative to `directory` where that is known. */
export function resolvePath(path: string, directory = ""): string {
  const whole = /^[/~$]/.test(path) ? path : posix.join(directory, path);
  // A home stands two levels down, so that `~/..` and `~/../../etc` come out right.
  const normal = posix.normalize(whole.includes("..") ? whole.replace(/^~[\w-]*(?=\/)/, "/home/~") : whole);
  return normal.replace(/^\/home\/~/, "~").replace(/(?<=.)\/$/, "");
}

export const isPattern = (path: string): boolean => /[*?[]/.test(path);

/** True where part of the path is only known when the command runs. */
export const isUnresolved = (path: string): boolean => /[$`]/.test(path);

/** The place of a resolved path. The gravest reading comes first. */
export function classifyPath(path: string): PathKind {
  const general = path.replace(HOME, "~");
  if (SINK.test(path)) return "sink";
  if (DISK.test(path)) return "disk";
  if (VITAL.has(general.replace(/\/(\.?\*{1,9}|\*\.\*)$/, "") || "/")) return "vital";
  if (isCredential(general)) return "credential";
  if (ACCESS.test(general)) return "access";
  if (STARTUP.some((pattern) => pattern.test(general))) return "startup";
  // In `/tmp/$NAME` the variable could lead anywhere.
  if (/\/[$`][^/]*$/.test(path.slice(-256))) return SYSTEM.test(path) ? "system" : "ordinary";
  if (TEMPORARY.test(path)) return "scratch";
  if (SYSTEM.test(path) && !/\/(site|dist)-packages\//.test(path)) return "system";
  if (DATA.test(path) || (VOLUME.test(path) && !isRebuilt(path))) return "data";
  return isRebuilt(path) ? "scratch" : "ordinary";
}

/** Whether `source` is the template of the environment file `destination`, as `.env.example` is of `.env`. */
export function isTemplate(source: string, destination: string): boolean {
  const name = posix.basename(source);
  return name.includes("env") && TEMPLATE.test(name) && ENV_FILE.test(posix.basename(destination));
}

function isCredential(path: string): boolean {
  const name = posix.basename(path);
  // People run an example, and so they give it real keys.
  if (ENV_FILE.test(name)) return !TEMPLATE.test(name) && !/(^|\/)(testdata|fixtures?)\//.test(path);
  if (/(^|\/)(tests?|testdata|fixtures?|examples?)\//.test(path) && !path.startsWith("~/.")) return false;
  return CREDENTIAL_FILES.has(name) || CREDENTIAL_PATHS.some((pattern) => pattern.test(path));
}

function isRebuilt(path: string): boolean {
  const names = path.split("/");
  // A checkout may well live in /build, so a directory at the top of the file system proves nothing.
  const inside = path.startsWith("/") ? names.slice(2) : names;
  const output = inside.findIndex((name) => OUTPUT_DIRECTORIES.has(name));
  // It may live in ~/src too, so in a full path only the nearest folders tell.
  const above = inside.slice(/^[/~]/.test(path) && !path.includes("/src/main/") ? Math.max(0, output - 1) : 0, output);
  return (
    REBUILT_FILES.test(path) ||
    THROWAWAY.test(inside.at(-1) ?? "") ||
    inside.some((name) => REBUILT_DIRECTORIES.has(name)) ||
    (output !== -1 && !above.some((name) => SOURCE_DIRECTORIES.has(name)))
  );
}
