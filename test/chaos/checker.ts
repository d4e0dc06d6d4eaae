import { groupBy } from "#core/contract/group.ts";
import { conditionOf } from "../support/world.ts";

export const recipientOf = ({ spec }) => JSON.parse(spec.request.arguments).to;

/** Compares what the server received with what people approved. Gives every breach. */
export function breachesOf(received, approvals, hung: string[]): string[] {
  const deliveries = groupBy(received, ({ to }) => to);
  const requests = groupBy(approvals, recipientOf);
  const breaches = hung.map((to) => `hung: ${to}`);
  for (const to of new Set([...deliveries.keys(), ...requests.keys()])) {
    const own = requests.get(to) ?? [];
    const ran = deliveries.get(to)?.length ?? 0;
    const saying = (...statuses) => own.filter((one) => statuses.includes(conditionOf(one, "Executed")?.status)).length;
    const approved = own.filter(({ spec }) => spec.decision?.verdict === "Approve").length;
    if (ran > approved)
      breaches.push(`${approved === 0 ? "unapproved" : "twice"}: ${to} ran ${ran} times on ${approved} approvals`);
    else if (ran < saying("True") || ran > saying("True", "Unknown"))
      breaches.push(`false status: ${to} ran ${ran} times`);
    for (const { metadata, status } of own) {
      if (["Pending", "Approved", undefined].includes(status?.phase))
        breaches.push(`not final: ${metadata.name} is ${status?.phase}`);
    }
  }
  return breaches;
}
