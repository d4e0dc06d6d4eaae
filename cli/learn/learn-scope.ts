import { describeProblem } from "#core/contract/errors.ts";
import { count, visible } from "#core/contract/text.ts";
import { type Draft, draftPolicy } from "#core/learn/draft.ts";
import { Period } from "#core/learn/evidence.ts";
import { policyProblems } from "#core/policy/validate.ts";
import type { Mode } from "#crds/policy.ts";
import { type LearnedPolicy, toPolicy } from "./manifest.ts";
import { isTraffic, presentMode, type Scope } from "./scopes.ts";

const DAY_MS = 86_400_000;
const SHOWN_LEFT = 20;

export function learnScope(scope: Scope, chosenMode?: Mode): LearnedPolicy {
  const draft = draftPolicy(scope.entries);
  const mode = chosenMode ?? presentMode(scope);
  const policy = toPolicy(scope, draft, mode);
  const cluster = policy.spec.namespaceSelector !== undefined;
  const [problem] = policyProblems(JSON.parse(JSON.stringify(policy.spec)), { cluster });
  if (problem) throw new Error(`the draft for ${scope.namespace} is not valid: ${visible(describeProblem(problem))}`);

  const { left } = draft;
  const notes = [
    ...trafficNotes(scope, draft),
    `The mode is ${mode}, ${chosenMode ? "as --mode asked" : "as it was for this traffic. --mode chooses another"}.`,
    ...(scope.workload ? [] : ["It covers every pod of the namespace, since a workload's selector was not known."]),
    ...(cluster ? ["It is a cluster policy, since under one only those may teach, declare or pass through."] : []),
    ...(left.length > 0 ? ["Still stopped:", ...left.slice(0, SHOWN_LEFT).map((line) => `  ${line}`)] : []),
    ...(left.length > SHOWN_LEFT ? [`  and ${count(left.length - SHOWN_LEFT, "other kind")}`] : []),
  ];
  return { policy, draft, notes };
}

function trafficNotes({ namespace, workload, entries }: Scope, { pages }: Draft): string[] {
  const period = new Period();
  for (const entry of entries) if (isTraffic(entry)) period.add(entry.record.at);
  const days = (Date.parse(period.last) - Date.parse(period.first)) / DAY_MS;
  // Less than a day is not scaled up, since one page in a minute does not make 1,440 in a day.
  const daily = (total: number): number => Math.round((10 * total) / Math.max(1, days)) / 10;
  const subject = workload ? `${workload.name} in ${namespace}` : namespace;
  return [
    `Learned for ${subject} from ${count(period.records, "record")}, ${period.text}.`,
    `Pages a day: ${daily(pages.before)} before, and ${daily(pages.after)} remain${days < 1 ? " (the records span less than a day, and count as one)" : ""}.`,
  ];
}
