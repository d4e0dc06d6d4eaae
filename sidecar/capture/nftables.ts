import { isIP, isIPv6 } from "node:net";
import { POD_PORTS, SIDECAR_ID } from "#core/contract/pod.ts";

/**
 * The rules of Redirect capture, for IPv4 and IPv6 alike. TCP goes to the sidecar, DNS goes to the pod's own name
 * servers, replies to inbound connections go back, and nothing else leaves. If the sidecar is down, nothing answers.
 */
export function captureRules(nameServers: string[]): string {
  const toDns = nameServers
    .filter((address) => isIP(address))
    .map((address) => `${isIPv6(address) ? "ip6" : "ip"} daddr ${address} meta l4proto { tcp, udp } th dport 53 accept`)
    .join("\n    ");
  // Declaring the table before deleting it lets the init container run again.
  return `table inet cb4a
delete table inet cb4a
table inet cb4a {
  chain capture {
    type nat hook output priority -100; policy accept;
    meta skuid ${SIDECAR_ID} accept
    fib daddr type local accept
    ${toDns}
    meta l4proto tcp redirect to :${POD_PORTS.redirect}
  }
  chain confine {
    type filter hook output priority 0; policy drop;
    meta skuid ${SIDECAR_ID} accept
    fib daddr type local accept
    ct state established,related accept
    ${toDns}
    icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit, mld2-listener-report } accept
    reject with icmpx type admin-prohibited
  }
}
`;
}
