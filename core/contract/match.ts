import ipaddr from "ipaddr.js";

/** Whether the whole text fits a glob in which `*` is any run of characters. It never backtracks. */
export function matchesGlob(glob: string, text: string): boolean {
  if (glob === "*") return true;
  if (!glob.includes("*")) return glob === text;
  const [head = "", ...middle] = glob.split("*");
  const tail = middle.pop() ?? "";
  if (!text.startsWith(head)) return false;
  let position = head.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.length - tail.length >= position && text.endsWith(tail);
}

/** Host names ignore case, `*.example.com` covers every name below that domain, and a range covers its addresses. */
export function matchesHost(pattern: string, host: string): boolean {
  return matchesGlob(pattern.toLowerCase(), host.toLowerCase().replace(/\.$/, "")) || isInRange(pattern, host);
}

function isInRange(pattern: string, host: string): boolean {
  if (!/[/:]/.test(pattern) || !/^[\d.]+$|:/.test(host) || !ipaddr.isValid(host)) return false;
  const range = pattern.includes("/") ? pattern : `${pattern}/128`;
  if (!ipaddr.isValidCIDR(range)) return false;
  const [address, [network, bits]] = [ipaddr.parse(host), ipaddr.parseCIDR(range)];
  return address.kind() === network.kind() && address.match(network, bits);
}
