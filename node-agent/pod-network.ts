import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { type FileHandle, open, readdir, readFile, stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { errorMessage } from "#core/contract/errors.ts";
import { SIDECAR_ID } from "#core/contract/pod.ts";
import { CAPTURE_CONTAINER } from "#crds/names.ts";
import { captureRules, RESOLV_CONF } from "#runtime/capture-rules.ts";

const MAX_RESOLV_CONF_BYTES = 65_536;
const NFT_TIMEOUT_MS = 20_000;

export interface WaitingPod {
  uid: string;
  /** The runtime's id of the init container that waits. */
  containerId: string;
  sidecarUser: number;
}

/** Loads the capture rules into the network namespace of the container that waits for them. */
export async function loadRules(pod: WaitingPod): Promise<void> {
  for (const pid of await readdir("/proc")) {
    if (!/^\d+$/.test(pid) || !(await isWaiting(`/proc/${pid}`, pod))) continue;
    // An open folder stays with its process, even if the process ends and another gets its number.
    return withFile(`/proc/${pid}`, async ({ fd }) => {
      const folder = `/proc/self/fd/${fd}`;
      if (!(await isWaiting(folder, pod))) throw new Error("the container has ended");
      const rules = captureRules(await resolvConfOf(folder), pod.sidecarUser);
      await withFile(`${folder}/ns/net`, async (network) => {
        await refuseNodeNetwork(network);
        await nft(["nsenter", "--net=/proc/self/fd/3"], rules, network.fd);
      });
    });
  }
  throw new Error(`no process on this node belongs to the container ${CAPTURE_CONTAINER}, as under gVisor or Kata`);
}

/** Fails where no pod could get its rules. They go into a network namespace that ends at once. */
export async function tryRules(): Promise<void> {
  await nft(["unshare", "--net"], captureRules("", SIDECAR_ID)).catch((error) => {
    throw new Error(`this node cannot load the capture rules: ${errorMessage(error)}`);
  });
}

/**
 * The runtime names a container's cgroup after its id. That id comes from the pod's status, where it could be forged,
 * so the process must also have the termination log that the kubelet mounts from this very pod's folder.
 */
async function isWaiting(folder: string, { uid, containerId }: WaitingPod): Promise<boolean> {
  // Any process may end while it is being read.
  const read = (name: string) => readFile(`${folder}/${name}`, "utf8").catch(() => "");
  return (
    (await read("cgroup")).includes(containerId) &&
    (await read("mountinfo")).includes(`/${uid}/containers/${CAPTURE_CONTAINER}/`)
  );
}

async function refuseNodeNetwork(network: FileHandle): Promise<void> {
  const [pods, nodes] = await Promise.all([network.stat(), stat("/proc/1/ns/net")]);
  if (pods.ino === nodes.ino) throw new Error("the container is in the node's own network");
}

/** Anyone can label a pod, so this may be a link, a pipe or a file with no end. */
function resolvConfOf(folder: string): Promise<string> {
  const read = async (file: FileHandle): Promise<string> => {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > MAX_RESOLV_CONF_BYTES)
      throw new Error(`the pod's ${RESOLV_CONF} is not a file of at most ${MAX_RESOLV_CONF_BYTES} bytes`);
    return String((await file.read(Buffer.alloc(stats.size))).buffer);
  };
  return withFile(`${folder}/root${RESOLV_CONF}`, read, constants.O_NOFOLLOW | constants.O_NONBLOCK);
}

async function withFile<Result>(path: string, use: (file: FileHandle) => Promise<Result>, flags = 0): Promise<Result> {
  const file = await open(path, constants.O_RDONLY | flags);
  return use(file).finally(() => file.close());
}

/** Runs nft under a program that changes the network namespace. That program gets `network` as its descriptor 3. */
async function nft([program, flag]: [string, string], rules: string, network?: number): Promise<void> {
  const child = spawn(program, [flag, "nft", "-f", "-"], {
    stdio: ["pipe", "ignore", "pipe", network ?? "ignore"],
    timeout: NFT_TIMEOUT_MS,
  });
  // If it ends before it has read the rules, its own complaint says more than the broken pipe.
  child.stdin?.on("error", () => {}).end(rules);
  const [[code, signal], complaint] = await Promise.all([once(child, "close"), child.stderr && text(child.stderr)]);
  if (code !== 0) throw new Error(`nft under ${program} ended with ${code ?? signal}: ${complaint?.trim()}`);
}
