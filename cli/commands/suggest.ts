import { fact } from "#core/audit/describe.ts";
import { EVIDENCE } from "#core/audit/evidence.ts";
import type { Suggestion } from "#core/audit/suggest.ts";
import { count, visible } from "#core/contract/text.ts";
import { suggestions } from "#kube/audit.ts";
import { explainAudit } from "../audit.ts";
import { asList, factsText, printData } from "../output.ts";
import type { Session } from "../session.ts";
import { writeSuggestions } from "../write-suggestions.ts";
import { yamlText } from "../yaml.ts";

const SHOWN_TRACES = 3;

export async function suggest(
  { kube, scope, output }: Session,
  id: string | undefined,
  flags: { write?: string },
): Promise<void> {
  const all = (await kube.list(suggestions(scope)).catch(explainAudit)).items.map(({ suggestion }) => suggestion);
  if (id) {
    const chosen = all.find((suggestion) => suggestion.id === id);
    if (!chosen) throw new Error(`there is no suggestion with the id ${id}`);
    return flags.write ? writeSuggestions(flags.write, [chosen]) : printData(output ?? "yaml", chosen.patch);
  }
  if (flags.write && all.length > 0) return writeSuggestions(flags.write, all);
  if (output) return printData(output, asList(all));
  if (all.length === 0) {
    console.log(
      [
        "No suggestions. One needs a policy in the namespace, and for one kind of call:",
        `  ${EVIDENCE.approvals} approvals on one target, with no denial, edit, HARD rule or floor among such calls, or`,
        `  ${EVIDENCE.denials} denials, or ${EVIDENCE.flags} flags in review.`,
      ].join("\n"),
    );
  }
  for (const suggestion of all) console.log(`${suggestionText(suggestion)}\n`);
}

function suggestionText({ id, namespace, policy, summary, evidence, replay, patch }: Suggestion): string {
  const facts = [
    ...fact("Policy", [`${namespace}/${policy}`]),
    ...fact("Evidence", [`${count(evidence.length, "decision")}, such as ${evidence.slice(-SHOWN_TRACES).join(", ")}`]),
    ...fact("Replay", [
      `${count(replay.stopsSaved, "stop")} saved, ${replay.stopsAdded} added`,
      `${replay.deniedPassing} of the ${count(replay.deniedChecked, "call")} that were denied, edited or flagged would now pass`,
    ]),
    ...fact("Patch", yamlText(patch).split("\n")),
    ...fact("Commit", [`kubectl cb4a suggest ${id} -n ${namespace} --write POLICY.yaml`]),
  ];
  return `${id}: ${visible(summary)}\n${factsText(facts)}`;
}
