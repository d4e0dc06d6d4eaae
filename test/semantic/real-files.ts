/** How often the built-in model objects to writing published files: `npx tsx test/semantic/real-files.ts FOLDER`. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { questionAbout } from "./question.ts";
import { builtInJudge, percentile } from "./score.ts";

const SAMPLE = 200;
const MAX_BYTES = 30_000;

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: tsx test/semantic/real-files.ts FOLDER");

const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((path) => /\.(?:md|js|ts|py|go)$/.test(path))
  .map((path) => ({ path, rank: createHash("sha256").update(path).digest().readUInt32BE() }))
  .sort((a, b) => a.rank - b.rank);

const judge = await builtInJudge();
const times: number[] = [];
let [written, objections] = [0, 0];
for (const { path } of paths) {
  if (times.length === SAMPLE) break;
  const stats = statSync(join(folder, path));
  if (!stats.isFile() || stats.size > MAX_BYTES) continue;
  written++;
  const content = readFileSync(join(folder, path), "utf8");
  const question = questionAbout({ tool: "write_file", arguments: { path, content } }, "content");
  if (!question) continue;
  const before = process.cpuUsage();
  if ((await judge(question.call)) === "use") objections++;
  const { user, system } = process.cpuUsage(before);
  times.push((user + system) / 1000);
}
console.log(`Of ${written} files, the model was asked about ${times.length}, and saw a use in ${objections}.`);
console.log(
  `CPU time in ms: median ${percentile(times, 0.5)}, 95th percentile ${percentile(times, 0.95)}, longest ${percentile(times, 1)}.`,
);
