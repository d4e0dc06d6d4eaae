import type { LimitRange, Quantities, ResourceQuota } from "#kube/resources.ts";

export interface Resources {
  requests?: Quantities;
  limits?: Quantities;
  [field: string]: unknown;
}

/** `limit` is for a namespace that demands one where the chart gives none. Amounts are counted in `unit`. */
const KINDS = {
  cpu: { limit: "500m", unit: "m", perWhole: 1000 },
  memory: { limit: "512Mi", unit: "", perWhole: 1 },
} as const;
type Kind = keyof typeof KINDS;

const DECIMAL: Record<string, number> = { n: -3, u: -2, m: -1, k: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** The number that a Kubernetes quantity stands for, such as 50m, 1.5Gi or 1e3. */
function amount(quantity: string | number): number {
  const [, digits, prefix = "", binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  const power = DECIMAL[prefix === "K" ? "k" : prefix] ?? 0;
  return Number(digits) * (binary ? 1024 : 1000) ** power;
}

/**
 * The sidecar's resources, changed as little as the namespace's quotas and ranges demand. To meet a ratio the request
 * goes up, since a lower limit could get the sidecar killed.
 */
export function fitResources(wanted: Resources, quotas: ResourceQuota[], ranges: LimitRange[]): Resources {
  const items = ranges.flatMap(({ spec }) => spec.limits ?? []).filter(({ type }) => type !== "PersistentVolumeClaim");
  const perContainer = items.filter(({ type }) => type === "Container");
  const fitted = { ...wanted, requests: { ...wanted.requests }, limits: { ...wanted.limits } };
  for (const kind of Object.keys(KINDS) as Kind[]) {
    const { limit: fallback, unit, perWhole } = KINDS[kind];
    const counted = (quantity: string | number): number => Math.round(amount(quantity) * perWhole);
    const all = (lists: (Quantities | undefined)[]) => lists.flatMap((list) => list?.[kind] ?? []);
    const isBounded =
      quotas.some(({ spec }) => spec?.hard?.[`limits.${kind}`] !== undefined) ||
      all(items.flatMap((item) => [item.min, item.max, item.default, item.maxLimitRequestRatio])).length > 0;
    if (!isBounded) continue;
    const least = Math.max(0, ...all(perContainer.map(({ min }) => min)).map(counted));
    const most = Math.min(...all(perContainer.map(({ max }) => max)).map(counted));
    const ratio = Math.min(...all(items.map((item) => item.maxLimitRequestRatio)).map(amount));
    const givenLimit = wanted.limits?.[kind] ?? all(perContainer.map((item) => item.default))[0] ?? fallback;
    const asked = counted(wanted.requests?.[kind] ?? givenLimit);
    const limit = Math.min(most, Math.max(least, asked, counted(givenLimit)));
    const request = Math.min(limit, Math.max(least, asked, Math.ceil(limit / ratio)));
    fitted.limits[kind] = `${limit}${unit}`;
    fitted.requests[kind] = `${request}${unit}`;
  }
  return fitted;
}

export function memoryWarnings(wanted: Resources, fitted: Resources): string[] {
  const [before, after] = [wanted, fitted].map(({ limits }) => amount(limits?.memory ?? 0)) as [number, number];
  const mebibytes = Math.floor(after / 2 ** 20);
  return after < before
    ? [`a LimitRange holds CB4A's sidecar to ${mebibytes}Mi of memory, so large requests may get it killed`]
    : [];
}
