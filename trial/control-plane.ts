import { generateKeyPairSync, randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { createAuthority, issueCertificate } from "#runtime/certificates.ts";
import { Child } from "./child.ts";
import { freePorts } from "./ports.ts";
import type { TrialTools } from "./tools.ts";

const LIFETIME_MS = 30 * 86_400_000;
/** Collecting garbage is much of what an API server does as it starts. */
const RARE_GC = { GOGC: "300" };

/** How to reach a cluster. */
export interface Access {
  server: string;
  ca: string;
  token: string;
}

export async function writeKubeconfig(file: string, { server, ca, token }: Access, namespace: string): Promise<string> {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [
      { name: "trial", cluster: { server, "certificate-authority-data": Buffer.from(ca).toString("base64") } },
    ],
    users: [{ name: "trial", user: { token } }],
    contexts: [{ name: "trial", context: { cluster: "trial", user: "trial", namespace } }],
    "current-context": "trial",
  };
  await writeFile(file, JSON.stringify(config), { mode: 0o600 });
  return file;
}

/** Writes an API server's keys into `folder`, and gives the flags that name them. */
export async function apiServerKeys(
  folder: string,
  names: string[],
): Promise<{ flags: string[]; ca: string; token: string }> {
  const [authority, frontAuthority] = [
    await createAuthority("cluster", LIFETIME_MS),
    await createAuthority("front proxy", LIFETIME_MS),
  ];
  const [serving, front] = [
    await issueCertificate(authority, names, LIFETIME_MS),
    await issueCertificate(frontAuthority, ["aggregator"], LIFETIME_MS),
  ];
  const signing = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
  const token = randomBytes(24).toString("hex");
  const files = {
    "tls-cert-file": serving.cert,
    "tls-private-key-file": serving.key,
    "service-account-key-file": signing,
    "service-account-signing-key-file": signing,
    "requestheader-client-ca-file": frontAuthority.cert,
    "proxy-client-cert-file": front.cert,
    "proxy-client-key-file": front.key,
    "token-auth-file": `${token},admin,admin,system:masters\n`,
  };
  await Promise.all(
    Object.entries(files).map(([flag, content]) => writeFile(join(folder, flag), content, { mode: 0o600 })),
  );
  const flags = [
    ...Object.keys(files).map((flag) => `--${flag}=${join(folder, flag)}`),
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-cluster-ip-range=10.96.0.0/24",
    "--allow-privileged",
    "--requestheader-allowed-names=aggregator",
    "--requestheader-username-headers=X-Remote-User",
    "--requestheader-group-headers=X-Remote-Group",
    "--requestheader-extra-headers-prefix=X-Remote-Extra-",
  ];
  return { flags, ca: authority.cert, token };
}

/** A real etcd and API server on loopback. No kubelet runs, so its pods are only records. */
export interface ControlPlane {
  access: Access;
  kubeconfig: string;
  kube: Kube;
  etcdUrl: string;
  restart(): Promise<void>;
}

export async function startControlPlane(tools: TrialTools, folder: string): Promise<ControlPlane> {
  const ports = await freePorts("api", "etcd", "peers");
  const etcdUrl = `http://127.0.0.1:${ports.etcd}`;
  new Child(join(folder, "etcd.log"), [
    tools.etcd,
    `--data-dir=${join(folder, "etcd")}`,
    "--unsafe-no-fsync",
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=http://127.0.0.1:${ports.peers}`,
  ]);

  const { flags, ca, token } = await apiServerKeys(folder, ["127.0.0.1", "localhost"]);
  const access = { server: `https://127.0.0.1:${ports.api}`, ca, token };
  const kubeconfig = await writeKubeconfig(join(folder, "kubeconfig"), access, "agents");
  const kube = new Kube(loadKubeConfig({ kubeconfig }), "cb4a-trial");
  const local = [
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${ports.api}`,
    `--etcd-servers=${etcdUrl}`,
  ];
  const start = () =>
    new Child(join(folder, "kube-apiserver.log"), [tools["kube-apiserver"], ...flags, ...local], RARE_GC).ready(() =>
      kube.call("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles/view"),
    );

  let server = await start();
  return {
    access,
    kubeconfig,
    kube,
    etcdUrl,
    async restart() {
      await server.stop();
      server = await start();
    },
  };
}
