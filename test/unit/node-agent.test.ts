import { EventEmitter } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveWaitingPods } from "#node-agent/waiting-pods.ts";
import { captureRules } from "#runtime/capture-rules.ts";
import { createLog } from "#runtime/log.ts";

test.each([
  {
    name: "both families",
    text: "nameserver 10.0.0.1\nnameserver\tfd00::a\n",
    open: ["ip daddr 10.0.0.1", "ip6 daddr fd00::a"],
  },
  { name: "CRLF and a zone", text: "nameserver fe80::1%eth0\r\n", open: ["ip6 daddr fe80::1"] },
  {
    name: "comments and names",
    text: "# nameserver 10.0.0.2\nnameserver cafe\nsearch nameserver 10.0.0.3\n",
    open: [],
  },
  { name: "words after the address", text: "nameserver 10.0.0.1/0 accept\n", open: ["ip daddr 10.0.0.1"] },
])("the rules open port 53 only to the addresses in resolv.conf: $name", ({ text, open }) => {
  const found = captureRules(text, 7).match(/\S.*(?= meta l4proto \{ tcp, udp \} th dport 53)/g) ?? [];
  expect([...new Set(found)]).toEqual(open);
});

const [FIRST, SECOND] = ["a", "b"].map((digit) => digit.repeat(64));
const pod = (id, state = { running: {} }) => ({
  metadata: { namespace: "agents", name: "coder", uid: "u1" },
  spec: { initContainers: [{ name: "cb4a-sidecar", securityContext: { runAsUser: 7 } }] },
  status: { initContainerStatuses: [{ name: "cb4a-capture", containerID: `cri-o://${id}`, state }] },
});

/** Gives the way to change the one pod that the node has. */
function serving(loadRules) {
  const [changes, running] = [new EventEmitter(), new AbortController()];
  let current;
  onTestFinished(() => running.abort());
  const guarded = { follow: (_signal, listener) => changes.on("change", listener), at: () => current };
  serveWaitingPods({ guarded, loadRules, log: createLog("test", "silent") }, running.signal);
  return (next) => {
    const before = current;
    current = next;
    changes.emit("change", next, before);
  };
}

test("the rules are loaded once for each run of the capture container, and at no other time", () => {
  const loadRules = vi.fn(async () => {});
  const states = [pod(FIRST, { waiting: {} }), pod(FIRST), pod(FIRST), pod(FIRST, { terminated: {} }), pod(SECOND)];
  [...states, undefined].forEach(serving(loadRules));
  expect(loadRules.mock.calls).toEqual(
    [FIRST, SECOND].map((containerId) => [{ uid: "u1", containerId, sidecarUser: 7 }]),
  );
});

test("a failure is tried again while the pod waits", async () => {
  const loadRules = vi.fn(async () => {}).mockRejectedValueOnce(new Error("busy"));
  serving(loadRules)(pod(FIRST));
  await vi.waitFor(() => expect(loadRules).toHaveBeenCalledTimes(2), 5000);
});
