import { once } from "node:events";
import { describeQuorums } from "#core/approval/quorum.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { count, shorten, visible } from "#core/contract/text.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { Checker, type CheckResult, parseLine, toRow } from "../check/calls.ts";
import { LimitCounts } from "../check/limit-counts.ts";
import { caseRows } from "../check/pack-cases.ts";
import { type Namespaces, readPolicyFiles } from "../check/policy-files.ts";
import { Replayer, type ReplayResult, replayLine } from "../check/replayer.ts";
import { warnOfSurprises } from "../check/surprises.ts";
import { readLines } from "../files.ts";
import { jsonText } from "../json.ts";
import type { Format } from "../output.ts";
import { isExported, parseEntry } from "../records.ts";
import { yamlText } from "../yaml.ts";

type Flags = Namespaces & { policy?: string[]; output?: Format };
type Result = CheckResult & { id: string | number };

export async function check(file: string | undefined, flags: Flags): Promise<void> {
  const files = await readPolicyFiles(flags.policy ?? [], flags);
  const sources = files.map(({ source }) => source);
  if (flags.policy && !flags.output) console.error(`Valid policies: ${sources.map(({ name }) => name).join(", ")}`);
  warnOfSurprises(sources);
  const hasCalls = file !== undefined || !process.stdin.isTTY;
  if (!hasCalls && !flags.policy) throw new InvalidInput("give a file of calls, - for standard input, or --policy");

  const checker = new Checker(
    policiesAt(sources, new Date()),
    sources.find(({ cluster }) => !cluster)?.namespace ?? flags.namespace,
  );
  const missedCases = checkPackCases(sources, checker, flags);
  process.exitCode = Number(missedCases > 0);
  if (!hasCalls) return;

  const counts = new LimitCounts();
  const replayer = new Replayer(files);
  const tally = { calls: 0, missed: 0, bad: 0 };
  for await (const { place, number, text } of readLines(file ?? "-")) {
    try {
      const line = parseLine(text);
      if (isExported(line)) {
        await print(formatReplay(replayer.replay(parseEntry(line)), flags.output));
        continue;
      }
      const row = toRow(line);
      const { id = String(number), expect } = row;
      const result = { id, ...checker.judge(row, `call ${id}`, counts) };
      tally.calls++;
      await print(formatResult(result, flags.output));
      if (expect === undefined || expect === result.tier || expect === result.action) continue;
      tally.missed++;
      console.error(
        `${place}: expected ${typeof expect === "number" ? `T${expect}` : expect}, and got T${result.tier} ${result.action}`,
      );
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      tally.bad++;
      console.error(`error: ${place}: ${visible(error.message)}`);
    }
  }
  // A file of cases that came out empty must not pass a pull request.
  if (tally.calls + tally.bad + replayer.records === 0 && (file ?? "-") !== "-")
    throw new InvalidInput(`${file}: it holds no calls`);
  if (!flags.output && tally.calls > 0)
    console.error(`${count(tally.calls, "call")} judged, ${count(tally.missed, "expectation")} missed`);
  if (!flags.output && replayer.records > 0) console.error(replayer.summary().map(visible).join("\n"));
  process.exitCode = tally.bad > 0 ? 2 : Number(tally.missed + missedCases > 0);
}

async function print(text: string | undefined): Promise<void> {
  if (text !== undefined && !process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

function formatReplay(result: ReplayResult | undefined, format: Format | undefined): string | undefined {
  if (result && format) return formatResult(result, format);
  const line = result && replayLine(result);
  return line && visible(line);
}

/** Reports on standard error, so that standard output still has one line for each call that was given. */
function checkPackCases(sources: PolicySource[], checker: Checker, flags: Flags): number {
  const rows = sources.flatMap(({ spec }) => spec.packs ?? []).flatMap(caseRows);
  const missed = rows.flatMap((row) => {
    const result = checker.judge(row, row.id);
    // An Audit policy's packs act only in its shadow.
    const { tier } = result.shadow ?? result;
    const why = explanations(result).join("; ");
    return tier === row.expect ? [] : `${row.id}: expected T${row.expect}, and got T${tier} (${why})`;
  });
  for (const line of missed) console.error(visible(line));
  if (!flags.output && rows.length > 0)
    console.error(`${count(rows.length, "pack case")} judged, ${missed.length} missed`);
  return missed.length;
}

const explanations = ({ effects }: CheckResult): string[] => [
  ...new Set(effects.map(({ class: name, decidedBy }) => (decidedBy ? `${name}, by ${decidedBy}` : name))),
];

function formatResult(result: Result, format: Format | undefined): string {
  if (format) return format === "json" ? jsonText(result) : `---\n${yamlText(result)}`;
  const { id, tier, action, effects, findings, credentials, shadow } = result;
  const summaries = effects.map(
    ({ summary, clearedBy }) => `${summary}${clearedBy ? ` (cleared by ${clearedBy})` : ""}`,
  );
  const what = [...new Set(summaries)].join("; ");
  const lines = [
    `T${tier} ${action.padEnd(6)}  ${id}: ${shorten(what, 200)}`,
    ...explanations(result).map((line) => `    ${line}`),
    ...findings.map(({ rule, tier, reason }) => `    T${tier} ${rule}: ${reason}`),
    ...(result.require ? [`    needs ${describeQuorums(result.require)}`] : []),
    ...(credentials ? [`    credential: ${credentials.join(", ")}`] : []),
    ...(shadow ? [`    under Enforce: T${shadow.tier} ${shadow.action}`] : []),
  ];
  return lines.map(visible).join("\n");
}
