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

/** Host names ignore case, and `*.example.com` covers every name below that domain. */
export const matchesHost = (pattern: string, host: string): boolean =>
  matchesGlob(pattern.toLowerCase(), host.toLowerCase().replace(/\.$/, ""));
