import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Child, until } from "#trial/child.ts";
import { apiServerKeys, writeKubeconfig } from "#trial/control-plane.ts";
import { findProgram, findTools, TRIAL_TOOLS } from "#trial/tools.ts";
import { debianPackages } from "../support/installs.ts";
import { CLI, execute, succeeding, TOOLS_FOLDER } from "../support/programs.ts";
import { loadImage } from "./images.ts";

export const ADDRESS = "172.30.0.1";
const POD_RANGES = ["172.31.0.0/24", "fd00:cb4a::/64"];
const PAUSE_IMAGE = "test/pause:1";

/** A kubelet writes these at start, and they belong to the whole machine, so it is given copies. */
const MACHINE_SETTINGS = [
  "vm/overcommit_memory",
  "vm/panic_on_oom",
  "kernel/panic",
  "kernel/panic_on_oops",
  "kernel/keys/root_maxkeys",
  "kernel/keys/root_maxbytes",
];

const prepare = (ready: string) =>
  [
    "set -e",
    "mount --make-rshared /",
    ...["/run", "/var/lib", "/var/log"].map((path) => `mount -t tmpfs tmpfs ${path}`),
    ...MACHINE_SETTINGS.map(
      (name, index) => `cat /proc/sys/${name} > /run/copy${index}; mount --bind /run/copy${index} /proc/sys/${name}`,
    ),
    "ip link set lo up",
    `ip link add uplink type bridge; ip address add ${ADDRESS}/24 dev uplink; ip link set uplink up; ip route add default dev uplink`,
    `touch ${ready}`,
    // As process 1, the shell stays to reap the orphans.
    "sleep infinity & wait",
  ].join("\n");

/** A whole Kubernetes node with real pods, in network, mount and process namespaces of its own. It has no route out. */
export class Node {
  folder: string;
  tools;
  #holder: Child;
  #pid: string;

  get socket() {
    return join(this.folder, "containerd.sock");
  }

  get kubeconfig() {
    return join(this.folder, "kubeconfig");
  }

  static async start() {
    if (process.getuid() !== 0) throw new Error("The cluster tests run real pods, and so need root.");
    debianPackages({
      containerd: "containerd",
      runc: "runc",
      "containernetworking-plugins": "/usr/lib/cni/bridge",
      iptables: "iptables",
      nftables: "nft",
      iproute2: "ip",
      conntrack: "conntrack",
      "busybox-static": "busybox",
      curl: "curl",
      git: "git",
      procps: "pgrep",
    });
    const node = new Node();
    node.tools = findTools(
      [...TRIAL_TOOLS, "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "coredns"],
      TOOLS_FOLDER,
    );
    node.folder = await mkdtemp(join(tmpdir(), "cb4a-node-"));
    await node.#isolate();
    await node.#startControlPlane();
    await node.#startWorker();
    return node;
  }

  run(command: string[], options = {}) {
    return execute(this.inside(command), {
      timeout: 200_000,
      ...options,
      // Over WebSockets, kubectl exec now and then drops the first output of a quick command.
      env: { KUBECONFIG: this.kubeconfig, HOME: this.folder, KUBECTL_REMOTE_COMMAND_WEBSOCKETS: "false" },
    });
  }

  succeed(command: string[], options = {}) {
    return succeeding(this.run(command, options));
  }

  kubectl(args: string[], options = {}) {
    return this.run([this.tools.kubectl, ...args], options);
  }

  cb4a(args: string[]) {
    return this.run([...CLI, ...args]);
  }

  async get(...args: string[]) {
    return JSON.parse(await succeeding(this.kubectl(["get", ...args, "-o", "json"])));
  }

  apply(...items: object[]) {
    return this.kubectl(["apply", "--validate=false", "-f", "-"], {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
  }

  async stop() {
    await this.#holder.stop();
    await Child.stopAll();
    await until(() => !existsSync(`/proc/${this.#pid}`));
    if (!process.env.KEEP_LOGS) await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  inside(command: string[]) {
    return ["nsenter", "--target", this.#pid, "--net", "--mount", "--pid", "--", ...command];
  }

  /** Starts again if it ends, as under systemd. */
  #daemon(name: string, ...flags: string[]) {
    const supervised = ["sh", "-c", 'while :; do "$@"; echo "ended with status $?"; sleep 1; done', "sh"];
    const command = [...supervised, this.tools[name] ?? name, ...flags];
    return new Child(join(this.folder, `${name}.log`), this.inside(command));
  }

  async #file(name: string, content: string | object) {
    await writeFile(join(this.folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(this.folder, name);
  }

  async #isolate() {
    const ready = join(this.folder, "isolated");
    this.#holder = new Child(join(this.folder, "holder.log"), [
      "unshare",
      "--net",
      "--mount",
      "--pid",
      "--fork",
      "--kill-child",
      "--mount-proc",
      "bash",
      "-c",
      prepare(ready),
    ]);
    await this.#holder.ready(async () => existsSync(ready));
    this.#pid = await succeeding(execute(["pgrep", "--parent", String(this.#holder.pid)])).then((pid) => pid.trim());
  }

  async #startControlPlane() {
    const { flags, ca, token } = await apiServerKeys(this.folder, [ADDRESS, "10.96.0.1", "kubernetes.default.svc"]);
    await writeKubeconfig(this.kubeconfig, { server: `https://${ADDRESS}:6443`, ca, token }, "agents");
    this.#daemon("etcd", "--data-dir=/run/etcd", "--unsafe-no-fsync");
    const server = this.#daemon(
      "kube-apiserver",
      ...flags,
      "--etcd-servers=http://127.0.0.1:2379",
      `--advertise-address=${ADDRESS}`,
      "--kubelet-preferred-address-types=InternalIP",
    );
    await server.ready(async () => (await this.kubectl(["get", "--raw", "/readyz"])).code === 0);

    const common = [`--kubeconfig=${this.kubeconfig}`, "--leader-elect=false"];
    const keys = [
      `--root-ca-file=${await this.#file("ca.crt", ca)}`,
      `--service-account-private-key-file=${join(this.folder, "service-account-signing-key-file")}`,
    ];
    this.#daemon(
      "kube-controller-manager",
      ...common,
      ...keys,
      "--use-service-account-credentials",
      "--flex-volume-plugin-dir=/run/flex",
    );
    this.#daemon("kube-scheduler", ...common);
    this.#daemon(
      "coredns",
      "-conf",
      await this.#file(
        "Corefile",
        `cluster.local {\n bind ${ADDRESS}\n kubernetes {\n  kubeconfig ${this.kubeconfig} trial\n  ttl 1\n }\n}\n`,
      ),
    );
  }

  async #startWorker() {
    await mkdir(join(this.folder, "cni"));
    const ipam = { type: "host-local", ranges: POD_RANGES.map((subnet) => [{ subnet }]), dataDir: "/run/ipam" };
    await this.#file("cni/pods.conflist", {
      cniVersion: "1.0.0",
      name: "pods",
      plugins: [{ type: "bridge", bridge: "pods", isDefaultGateway: true, hairpinMode: true, ipam }],
    });
    const runtime = [
      "version = 2",
      `root = "${this.folder}/containerd"`,
      `grpc.address = "${this.socket}"`,
      `plugins."io.containerd.internal.v1.opt".path = "/run/opt"`,
      `[plugins."io.containerd.grpc.v1.cri"]`,
      `sandbox_image = "${PAUSE_IMAGE}"`,
      // A machine that is itself a container may lack what these three would need.
      ...["restrict_oom_score_adj", "disable_apparmor", "disable_hugetlb_controller"].map((name) => `${name} = true`),
      `cni = {bin_dir = "/usr/lib/cni", conf_dir = "${this.folder}/cni"}`,
      `containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"`,
    ];
    await this.#daemon("containerd", "--config", await this.#file("containerd.toml", runtime.join("\n"))).ready(
      async () => existsSync(this.socket),
    );
    await loadImage(this, {
      tag: PAUSE_IMAGE,
      programs: { sleep: findProgram("busybox") },
      entrypoint: ["sleep", "inf"],
    });

    const kubelet = {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      containerRuntimeEndpoint: `unix://${this.socket}`,
      ...{
        authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
        authorization: { mode: "AlwaysAllow" },
      },
      ...{
        cgroupsPerQOS: false,
        enforceNodeAllocatable: [],
        failSwapOn: false,
        failCgroupV1: false,
        oomScoreAdj: 0,
        maxOpenFiles: 0,
      },
      ...{ clusterDNS: [ADDRESS], clusterDomain: "cluster.local", resolvConf: "" },
      ...{
        evictionHard: { "memory.available": "1Mi" },
        imageGCHighThresholdPercent: 100,
        volumePluginDir: "/run/volume-plugins",
      },
    };
    const identity = [`--kubeconfig=${this.kubeconfig}`, "--hostname-override=node"];
    this.#daemon(
      "kube-proxy",
      ...identity,
      `--cluster-cidr=${POD_RANGES[0]}`,
      "--conntrack-max-per-core=0",
      "--oom-score-adj=0",
    );
    await this.#daemon(
      "kubelet",
      ...identity,
      `--config=${await this.#file("kubelet.json", kubelet)}`,
      `--node-ip=${ADDRESS}`,
    ).ready(
      async () => (await this.kubectl(["wait", "--for=condition=Ready", "node/node", "--timeout=1s"])).code === 0,
    );
  }
}
