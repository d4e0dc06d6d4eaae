import { reachFacts } from "#core/audit/freeze-facts.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { count, visible } from "#core/contract/text.ts";
import { describeEnding, describeFreeze, hasReachedAll, holds } from "#core/policy/freeze.ts";
import { type FreezeTarget, liesWithin, parseTarget } from "#core/policy/freeze-target.ts";
import type { Cb4aFreeze } from "#crds/freeze.ts";
import { awaitFreeze, freezesInForce } from "#kube/freezes.ts";
import { resolveTarget } from "../freeze-target.ts";
import { liftFreeze, makeFreeze, unfreezeCommand } from "../freezes.ts";
import { asList, factsText, printData } from "../output.ts";
import { Prompt } from "../prompt.ts";
import { type Session, timeFrom } from "../session.ts";

interface Flags {
  all?: boolean;
  reason?: string;
  for?: string;
  allowReads?: boolean;
  yes?: boolean;
}

export async function freeze(session: Session, workload: string | undefined, flags: Flags): Promise<void> {
  const { kube, namespace, output } = session;
  const given = parseTarget(workload, flags.all ?? false, session.scope);
  const { reason = "", allowReads } = flags;
  if (!reason.trim()) throw new InvalidInput("a freeze needs --reason");
  const end = () => (flags.for === undefined ? undefined : timeFrom("--for", flags.for, 1));
  // A bad duration is told before the question, and a good one counts from the answer.
  end();
  const { target, doubt } = await resolveTarget(kube, namespace, given);
  await confirm(flags, `Freeze ${targetText(session, target)}? Its approvals and grants become void for good.`);

  const made = await makeFreeze(kube, namespace, { ...target, reason, allowReads, expiresAt: end() });
  if (!output) console.log(describeFreeze(made));
  const settled = await awaitFreeze(kube, made, hasReachedAll);
  if (!hasReachedAll(settled)) process.exitCode = 1;
  if (doubt && settled.status?.pods === 0) {
    console.error(visible(`This freeze stops nothing now: ${target.workload} has no guarded pod. ${doubt}`));
    process.exitCode = 1;
  }
  if (output) return printData(output, settled);
  console.log(factsText(reachFacts(settled)));
  console.log(`To end it: ${unfreezeCommand(settled)}`);
}

export async function unfreeze(session: Session, workload: string | undefined, flags: Flags): Promise<void> {
  const { kube, scope, output } = session;
  const given = parseTarget(workload, flags.all ?? false, session.scope);
  const inForce = await freezesInForce(kube, scope);
  const target = await frozenTarget(session, inForce, given);
  const chosen = inForce.filter((one) => liesWithin(one, target));
  const wider = await widerFreezes(session, inForce, target);
  const stillFrozen = wider.map((one) => `Still frozen: ${describeFreeze(one)}`);
  if (chosen.length === 0) {
    throw new Error([`${targetText(session, target)} has no freeze of its own`, ...stillFrozen].join(". "));
  }
  if (chosen.some(({ spec }) => spec.scope !== target.scope)) {
    await confirm(flags, `${chosen.map(describeFreeze).join("\n")}\nLift ${count(chosen.length, "freeze")}?`);
  }

  const settled = await Promise.all(
    chosen.map(async (one) => {
      const lifted = one.spec.lifted ? one : await liftFreeze(kube, one.metadata, flags.reason);
      return awaitFreeze(kube, lifted, (current) => !holds(current));
    }),
  );
  if (settled.some(holds)) process.exitCode = 1;
  if (output) return printData(output, asList(settled));
  const waits = "\n  It holds until an operator has ended it, and none has answered yet.";
  for (const one of settled) console.log(describeEnding(one) + (holds(one) ? waits : ""));
  for (const line of stillFrozen) console.log(line);
}

/** A name under which a freeze was made stands, whether or not such a workload exists. */
async function frozenTarget(
  { kube, namespace }: Session,
  inForce: Cb4aFreeze[],
  given: FreezeTarget,
): Promise<FreezeTarget> {
  if (inForce.some((one) => liesWithin(one, given))) return given;
  const resolved = await resolveTarget(kube, namespace, given).catch(() => undefined);
  return resolved?.target ?? given;
}

const targetText = ({ scope }: Session, { workload }: FreezeTarget): string =>
  scope ? `${workload ? `${workload} in ` : ""}the namespace ${scope}` : "the cluster";

/** Those that go on covering the target. Someone with rights in one namespace cannot see a freeze of the cluster. */
async function widerFreezes({ kube }: Session, nearby: Cb4aFreeze[], { scope }: FreezeTarget): Promise<Cb4aFreeze[]> {
  if (scope === "Cluster") return [];
  const everywhere = await freezesInForce(kube).catch(() => nearby);
  return [
    ...nearby.filter(({ spec }) => scope === "Workload" && spec.scope === "Namespace"),
    ...everywhere.filter(({ spec }) => spec.scope === "Cluster"),
  ];
}

async function confirm({ yes }: Flags, question: string): Promise<void> {
  if (!yes && !(await Prompt.with((prompt) => prompt.confirm(question)))) throw new Error("nothing was changed");
}
