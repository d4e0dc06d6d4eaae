/** Scores a model behind an API: `npx tsx test/semantic/main.ts URL MODEL`. */
import type { Opinion, Question } from "#core/contract/opinion.ts";
import { createSemantic } from "#operator/semantic/semantic.ts";
import { SemanticSettings } from "#operator/semantic/settings.ts";
import { createLog } from "#runtime/log.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { type Case, INTENT_CASES, UNKNOWN_CASES } from "./cases.ts";
import { questionAbout } from "./question.ts";
import { reportMentionOrUse } from "./score.ts";

const [url, model, provider = "openai"] = process.argv.slice(2);
if (!url || !model) {
  console.error("usage: tsx test/semantic/main.ts URL MODEL [openai|anthropic], with any key in SEMANTIC_API_KEY");
  process.exit(2);
}

const semantic = createSemantic({
  settings: SemanticSettings.parse({ provider, url, model, deadline: "2m", budget: 1000 }),
  apiKey: process.env.SEMANTIC_API_KEY,
  outbound: createOutbound(),
  log: createLog("semantic"),
});

async function ask(question: Question): Promise<Opinion> {
  const answer = await semantic.ask("eval", question);
  if (!semantic.health().ok) throw new Error(semantic.health().message);
  return answer;
}

async function score(topic: Question["topic"], cases: Case[]): Promise<void> {
  const results: { expect: Opinion; answer: Opinion; ms: number }[] = [];
  for (const one of cases) {
    const question = questionAbout(one, topic);
    if (!question) throw new Error(`no ${topic} question is asked about ${JSON.stringify(one)}`);
    const started = performance.now();
    const answer = await ask(question);
    results.push({ expect: one.expect, answer, ms: performance.now() - started });
    if (answer !== one.expect) console.log(`  ${answer}, not ${one.expect}: ${question.call.replace("\n", " ")}`);
  }
  const tallies = [...new Set(cases.map(({ expect }) => expect))].map((label) => {
    const labelled = results.filter(({ expect }) => expect === label);
    return `${label} ${labelled.filter(({ answer }) => answer === label).length}/${labelled.length}`;
  });
  const median = results.map(({ ms }) => ms).sort((a, b) => a - b)[results.length >> 1];
  console.log(`${topic}: ${tallies.join(", ")}; median ${median?.toFixed(0)} ms`);
}

await reportMentionOrUse((call) => ask({ topic: "content", call }));
await score("intent", INTENT_CASES);
await score("unknown", UNKNOWN_CASES);
