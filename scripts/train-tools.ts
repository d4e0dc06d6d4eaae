import { readdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { groupBy } from "#core/contract/group.ts";
import type { JsonObject } from "#core/contract/json.ts";
import { chanceOfReading, features, type Weights } from "#core/effect/tool/evidence.ts";
import { verbInDefinition } from "#core/effect/tool/find-verb.ts";
import { weighDefinition } from "#core/effect/tool/weigh.ts";
import { type Example, train } from "./regression.ts";

// Trains the weights on the mcp-*.jsonl files of some directories, and scores it with one server left out at a time.

const OUTPUT = join(import.meta.dirname, "../core/knowledge/tool-weights.json");
const CREDIT =
  "Trained by scripts/train-tools.ts on the readOnlyHint that these MCP servers' authors gave their tools.";

const Row = z.object({
  tool: z.string(),
  label: z.enum(["read", "write", "destructive"]),
  server: z.string().optional(),
  description: z.string().optional(),
  inputSchema: z.custom<JsonObject>().optional(),
});

const METHODS: Record<string, (tool: Example["tool"], weights: Weights) => boolean> = {
  "The verbs alone": ({ name, description }) => verbInDefinition(name, description)?.class === "read",
  "The regression alone": (tool, weights) => chanceOfReading(features(tool), weights) >= 0.5,
  "Both, as shipped": (tool, weights) => weighDefinition(tool, weights).verb?.class === "read",
};

async function readExamples(directory: string): Promise<Example[]> {
  const files = (await readdir(directory)).filter((name) => /^mcp-.*\.jsonl$/.test(name)).sort();
  const examples = files.map(async (file) => {
    const lines = (await readFile(join(directory, file), "utf8")).split("\n").filter((line) => line.trim() !== "");
    return lines.map((line): Example => {
      const { tool: name, label, server = basename(file, ".jsonl").slice(4), ...rest } = Row.parse(JSON.parse(line));
      return { tool: { server, name, ...rest }, reads: label === "read" };
    });
  });
  return (await Promise.all(examples)).flat();
}

function printLeftOut(examples: Example[], servers: string[]): void {
  const without = new Map(servers.map((left) => [left, train(examples.filter(({ tool }) => tool.server !== left))]));
  console.log("| One server left out | Reads taken for reads | Writes not taken for reads |\n| --- | --- | --- |");
  for (const [method, reads] of Object.entries(METHODS)) {
    const isRight = (one: Example) => reads(one.tool, without.get(one.tool.server) ?? new Map()) === one.reads;
    const cells = [true, false].map((label) => {
      const rows = examples.filter((one) => one.reads === label);
      const groups = [...groupBy(rows, ({ tool }) => tool.server).values()];
      const mean = groups.reduce((sum, group) => sum + group.filter(isRight).length / group.length, 0) / groups.length;
      return `${(100 * mean).toFixed(1)}% per server, ${rows.filter(isRight).length} of ${rows.length}`;
    });
    console.log(`| ${method} | ${cells.join(" | ")} |`);
  }
}

const examples = (await Promise.all(process.argv.slice(2).map(readExamples))).flat();
if (examples.length === 0) throw new Error("usage: npm run train:tools -- DIRECTORY..., which hold mcp-*.jsonl files");
const servers = [...groupBy(examples, ({ tool }) => tool.server).keys()];
const weights = Object.fromEntries([...train(examples)].sort(([one], [other]) => (one < other ? -1 : 1)));
await writeFile(OUTPUT, `${JSON.stringify({ credit: CREDIT, servers: servers.join(", "), weights }, null, 2)}\n`);
printLeftOut(examples, servers);
