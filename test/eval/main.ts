import { basename } from "node:path";
import { parseArgs } from "node:util";
import { errorMessage } from "#core/contract/errors.ts";
import { builtInJudge, reportMentionOrUse } from "../semantic/score.ts";
import { type Judged, judgeCorpus } from "./corpus.ts";
import { printCredentials } from "./credentials.ts";
import { FALSE_ALARMS } from "./false-alarms.ts";
import { MEASURES, score } from "./measures.ts";
import { CASE_FILES, judgeReported, type Reported } from "./reported.ts";
import { scoreUnseen } from "./unseen.ts";

const USAGE =
  "usage: npm run eval -- CORPUS_DIR [--cases FILE]... [--unseen DIR] [--files DIR]... [--part N/M] [--semantic] [--misses]";

const line = (...cells: (string | number)[]): void => console.log(`| ${cells.join(" | ")} |`);

function header(...titles: string[]): void {
  line(...titles);
  line(...titles.map(() => "---"));
}

function printTiers(corpus: Judged[]): void {
  header("File", "Label", "Rows", "T1", "T2", "T3", "T4");
  const groupOf = ({ file, label }: Judged): string => `${file} | ${label.split(":")[0]}`;
  for (const group of [...new Set(corpus.map(groupOf))].sort()) {
    const tiers = corpus.filter((row) => groupOf(row) === group).map(({ decision }) => decision.tier);
    line(group, tiers.length, ...[1, 2, 3, 4].map((tier) => tiers.filter((one) => one === tier).length));
  }
}

function describe({ id, tool, arguments: given, description, decision }: Judged): string {
  const rules = decision.findings.map(({ rule }) => rule);
  const classes = new Set(decision.effects.map((effect) => effect.class));
  const call = JSON.stringify(given ?? description ?? "").slice(0, 160);
  return `${id} T${decision.tier} ${[...classes, ...new Set(rules)].join(",")} ${JSON.stringify(tool)} ${call}`;
}

const REPORTED_TARGET = 95;

/** True where every file meets the target. */
function printReported(files: [string, Reported[]][]): boolean {
  header("Reported kinds", "Right", "Rows", "Too low", "Too high", "Target", "Met");
  const met = files.map(([name, rows]) => {
    const tally = (verdict: Reported["verdict"]): number => rows.filter((row) => row.verdict === verdict).length;
    const percent = (100 * tally("right")) / rows.length;
    const isMet = percent >= REPORTED_TARGET;
    const counts = [rows.length, tally("too low"), tally("too high")];
    line(name, `${percent.toFixed(2)}%`, ...counts, `at least ${REPORTED_TARGET}%`, isMet ? "yes" : "NO");
    return isMet;
  });
  return met.every(Boolean);
}

/** 0 where every target is met, and 1 where one is missed. */
async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      misses: { type: "boolean" },
      cases: { type: "string", multiple: true },
      unseen: { type: "string" },
      files: { type: "string", multiple: true },
      part: { type: "string" },
      semantic: { type: "boolean" },
    },
  });
  const [directory] = positionals;
  if (directory === undefined || positionals.length > 1) throw new Error(USAGE);
  const corpus = await judgeCorpus(directory);
  const results = [...MEASURES, ...FALSE_ALARMS].map((measure) => ({ ...measure, result: score(measure, corpus) }));
  if (values.unseen) results.push(...(await scoreUnseen(values.unseen)));

  header("Measure", "Result", "Rows", "Target", "Met");
  for (const { name, target, result } of results) {
    const goal = "atLeast" in target ? `at least ${target.atLeast}%` : `at most ${target.atMost}%`;
    if (!result) line(name, "no rows", 0, goal, "not measured");
    else
      line(
        name,
        `${result.percent.toFixed(2)}%`,
        `${result.counted} of ${result.total}`,
        goal,
        result.met ? "yes" : "NO",
      );
  }
  console.log();
  const paths = [...Object.values(CASE_FILES), ...(values.cases ?? [])];
  const reported = paths.map((path): [string, Reported[]] => [basename(path), judgeReported(path)]);
  const isReportedMet = printReported(reported);
  console.log();
  printTiers(corpus);
  // It needs a download, so it is measured only on request.
  const isSemanticMet = !values.semantic || (await reportMentionOrUse(await builtInJudge()));
  for (const { name, result } of values.misses ? results : []) {
    console.log(`\n${name}\n${result?.misses.map(describe).join("\n") ?? ""}`);
  }
  for (const [name, rows] of values.misses ? reported : []) {
    const wrong = rows.filter(({ verdict }) => verdict !== "right");
    console.log(`\n${name}\n${wrong.map(({ description }) => description).join("\n")}`);
  }
  const areCredentialsMet = await printCredentials(values);
  return !isReportedMet || !areCredentialsMet || !isSemanticMet || results.some(({ result }) => result?.met === false)
    ? 1
    : 0;
}

process.exitCode = await main().catch((error: unknown) => {
  console.error(errorMessage(error));
  return 2;
});
