import { headline } from "#core/audit/describe.ts";
import type { ReviewItem } from "#core/audit/entry.ts";
import { type ReviewGroup, reviewGroups } from "#core/audit/review-groups.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { groupBy, unique } from "#core/contract/group.ts";
import { count, visible } from "#core/contract/text.ts";
import { reviews } from "#kube/audit.ts";
import { explainAudit, settleItems } from "../audit.ts";
import { ago, asList, printData, tableText } from "../output.ts";
import { Prompt } from "../prompt.ts";
import type { Session } from "../session.ts";

const SHORT_ID = 8;

interface Flags {
  accept?: string[];
  flag?: string[];
  note?: string;
  list?: boolean;
}

const itemId = ({ entry }: ReviewItem): string => entry.record.call.traceId;

export async function review(session: Session, { accept = [], flag = [], note, list }: Flags): Promise<void> {
  const { items } = await session.kube.list(reviews(session.scope)).catch(explainAudit);
  const groups = reviewGroups(items);
  if (accept.length + flag.length > 0) return settle(session, chosen(groups, accept), chosen(groups, flag), note);
  if (session.output) return printData(session.output, asList(groups));
  if (groups.length === 0) return console.log("Nothing waits for review.");
  if (list || !process.stdin.isTTY)
    return console.log(`${groups.map(groupText).join("\n\n")}\n\nSettle them with --accept or --flag and an id.`);

  await Prompt.with(async (prompt) => {
    for (const group of groups) {
      console.log(`\n${groupText(group)}`);
      const [word = "", ...ids] = (
        (await prompt.ask("[a]ccept all, [f]lag all, [f] ID… to flag those and accept the rest, [N]ext, [q]uit:")) ??
        "q"
      ).split(/\s+/);
      if (/^q/i.test(word)) return;
      if (/^a/i.test(word)) await settle(session, group.items, []);
      if (/^f/i.test(word))
        await settle(
          session,
          group.items,
          ids.length > 0 ? chosen([group], ids) : group.items,
          (await prompt.ask("Why?")) || undefined,
        );
    }
  });
}

async function settle({ kube }: Session, accepted: ReviewItem[], flagged: ReviewItem[], note?: string): Promise<void> {
  const rest = accepted.filter((item) => !flagged.includes(item));
  await settleItems(kube, flagged, "flag", note);
  await settleItems(kube, rest, "accept", flagged.length > 0 ? undefined : note);
  console.log(`${rest.length} accepted, ${flagged.length} flagged`);
}

/** `all` leaves out what was escalated, which needs a look of its own. */
function chosen(groups: ReviewGroup[], ids: string[]): ReviewItem[] {
  const named = ids.flatMap((id) => {
    if (id === "all") return groups.flatMap((group) => (group.escalated ? [] : group.items));
    const found = groups.flatMap((group) =>
      group.items.filter((item) => group.id === id || (id.length >= SHORT_ID && itemId(item).startsWith(id))),
    );
    if (found.length === 0) throw new InvalidInput(`nothing with the id ${id} waits for review`);
    return found;
  });
  return unique(named);
}

/** The same act done many times takes one line. */
function groupText({ id, namespace, workload, session, goal, escalated, items }: ReviewGroup): string {
  const heading = [
    `${id}  ${escalated ? "ESCALATED  " : ""}${namespace}/${workload}`,
    session && `conversation ${session}`,
    count(items.length, "call"),
    goal && `goal: ${goal}`,
  ];
  const rows = [
    ...groupBy(items, ({ entry, escalation }) =>
      [headline(entry.record.call, 120), escalation].filter(Boolean).join(": "),
    ),
  ].map(([what, alike]) => {
    const last = alike.at(-1) as ReviewItem;
    return [
      `  ${itemId(last).slice(0, SHORT_ID)}`,
      ago(last.entry.record.at),
      alike.length > 1 ? `${what} (${alike.length} times)` : what,
    ];
  });
  return `${visible(heading.filter(Boolean).join(", "))}\n${tableText(rows)}`;
}
