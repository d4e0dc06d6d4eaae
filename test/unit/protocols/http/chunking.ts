import fc from "fast-check";

export const cuts = fc.array(fc.nat(300), { maxLength: 40, size: "max" });

export function cutUp(bytes: Buffer, at: number[]): Buffer[] {
  const edges = [...new Set([0, ...at.filter((edge) => edge < bytes.length)])].sort((a, b) => a - b);
  return edges.map((edge, index) => bytes.subarray(edge, edges[index + 1]));
}
