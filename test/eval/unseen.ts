import { judgeCorpus } from "./corpus.ts";
import { definitions, type Measure, type Score, score } from "./measures.ts";

const READS_TARGET = 93;

/** The measures over MCP servers that nothing was fitted to. Their hints are the labels, so none is shown. */
export async function scoreUnseen(directory: string): Promise<(Measure & { result: Score | undefined })[]> {
  const rows = await judgeCorpus(directory);
  const measures = definitions("unseen MCP servers (mean per server)", "mcp-", READS_TARGET);
  return measures.map((measure) => ({ ...measure, result: score(measure, rows) }));
}
