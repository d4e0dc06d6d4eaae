import { createServer, type Server, type Socket, SocketAddress } from "node:net";
import koffi from "koffi";
import { PROBE_ADDRESS } from "#runtime/capture-rules.ts";
import type { Connections } from "./connections.ts";
import type { Target } from "./target.ts";

/** From linux/netfilter_ipv4.h and netfilter_ipv6/ip6_tables.h. */
const SO_ORIGINAL_DST = 80;
const LEVELS = { IPv4: 0, IPv6: 41 };
const SOCKADDR_IN6_BYTES = 28;

const getsockopt = koffi.load("libc.so.6").func("int getsockopt(int, int, int, _Out_ void *, _Inout_ uint32_t *)");

/** Takes the connections that nftables turned toward the sidecar. */
export function redirectServer(connections: Connections): Server {
  return createServer({ allowHalfOpen: true }, (socket) => {
    const target = originalDestination(socket);
    // A client that dialled this port itself was not redirected, and has no destination.
    const direct = target?.host === socket.localAddress && target?.port === socket.localPort;
    // Whatever the sidecar forwarded to the probe's address would come back here, without end.
    if (target && !direct && target.host !== PROBE_ADDRESS) connections.accept(socket, target);
    else socket.destroy();
  });
}

function originalDestination(socket: Socket): Target | undefined {
  // Node has no public way to a socket's descriptor.
  const { fd } = (socket as unknown as { _handle: { fd: number } })._handle;
  const family = socket.localFamily === "IPv6" ? "IPv6" : "IPv4";
  const address = Buffer.alloc(SOCKADDR_IN6_BYTES);
  if (getsockopt(fd, LEVELS[family], SO_ORIGINAL_DST, address, [address.length]) !== 0) return undefined;
  const host = family === "IPv4" ? address.subarray(4, 8).join(".") : ipv6Text(address.subarray(8, 24));
  return { host, port: address.readUInt16BE(2), named: false };
}

function ipv6Text(bytes: Buffer): string {
  const address = bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:");
  return new SocketAddress({ address, family: "ipv6" }).address;
}
