import { isIP, isIPv6 } from "node:net";
import { POD_PORTS } from "#core/contract/pod.ts";

export const RESOLV_CONF = "/etc/resolv.conf";

/**
 * A loopback address that the rules redirect for every user. Since nftables loads them all or none, a pod with no
 * privileges can test for them without sending anything out. Pods of earlier versions count on this address.
 */
export const PROBE_ADDRESS = "127.13.44.1";

/**
 * The rules of Redirect and NodeAgent capture, for IPv4 and IPv6 alike. TCP goes to the sidecar, DNS goes to the pod's
 * own name servers, replies to inbound connections go back, and nothing else leaves. If the sidecar is down, nothing
 * answers.
 */
export function captureRules(resolvConf: string, sidecarUser: number): string {
  const toDns = [...resolvConf.matchAll(/^nameserver[ \t]+([\da-fA-F.:]+)/gm)]
    .map(([, address = ""]) => address)
    .filter((address) => isIP(address))
    .map((address) => `${isIPv6(address) ? "ip6" : "ip"} daddr ${address} meta l4proto { tcp, udp } th dport 53 accept`)
    .join("\n    ");
  // Declaring the table before deleting it lets the rules be loaded again.
  return `table inet cb4a
delete table inet cb4a
table inet cb4a {
  chain capture {
    type nat hook output priority -100; policy accept;
    ip daddr ${PROBE_ADDRESS} meta l4proto tcp redirect to :${POD_PORTS.redirect}
    meta skuid ${sidecarUser} accept
    fib daddr type local accept
    ${toDns}
    meta l4proto tcp redirect to :${POD_PORTS.redirect}
  }
  chain confine {
    type filter hook output priority 0; policy drop;
    meta skuid ${sidecarUser} accept
    fib daddr type local accept
    ct state established,related accept
    ${toDns}
    icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit, mld2-listener-report } accept
    reject with icmpx type admin-prohibited
  }
}
`;
}
