import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { lintSource } from "@secretlint/core";
import { creator as preset } from "@secretlint/secretlint-rule-preset-recommend";
import { buildSync } from "esbuild";
import { parseJson } from "#core/contract/parse-json.ts";
import { decide } from "#core/decide/decide.ts";
import { scanResult } from "#core/decide/result.ts";
import { anthropic } from "#sidecar/protocols/model/apis/anthropic.ts";
import { HistoryScreen } from "#sidecar/protocols/model/history.ts";
import { REQUIRE_SHIM } from "../../scripts/bundle.ts";
import { ROOT } from "../support/programs.ts";
import { thread } from "../support/thread.ts";
import { policiesOf, toolCall } from "../unit/detect/calls.ts";
import { office } from "../unit/pipeline/office.ts";
import { median, prose, report, timed } from "./measure.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const ms = (value: number) => `${value.toFixed(2)} ms`;

const email = (length: number) => toolCall("send_email", { to: "ann@example.com", body: prose(length) }, "mail.test");

function judging(policies, length: number, runs: number) {
  return median(
    runs,
    (call) => decide(call, { origin, policies }),
    () => email(length),
  );
}

/** Bundled as the product is, because tsx makes every closure cost more. */
export function largeJudging() {
  const outfile = join(ROOT, ".cb4a/judging.mjs");
  buildSync({
    entryPoints: [join(ROOT, "test/bench/judging.ts")],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    banner: { js: REQUIRE_SHIM },
  });
  execFileSync(process.execPath, [outfile], { stdio: "inherit" });
}

/** What needs no process but this one. */
export async function inProcess() {
  const config = { rules: [{ id: "preset", rule: preset }] };
  const theirs = await median(
    2000,
    (content) => lintSource({ source: { filePath: "a.txt", content, contentType: "text" }, options: { config } }),
    () => prose(10_000),
  );
  const builtIn = policiesOf();
  const scanning = await median(
    2000,
    (call) => [decide(call, { origin, policies: builtIn }), scanResult(call.arguments.body, call, builtIn.ruleset)],
    () => email(10_000),
  );
  report("10 kB of text, all detectors", `${ms(scanning)}; secretlint ${ms(theirs)}`);

  const [screen, policies, messages] = [new HistoryScreen(thread), policiesOf(), []];
  const turn = (index) =>
    messages.push(
      {
        role: "assistant",
        content: [{ type: "tool_use", id: `toolu_${index}`, name: "read_file", input: { path: `src/${index}.ts` } }],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: `toolu_${index}`, content: prose(4000).replaceAll(". ", ".\n") }],
      },
    );
  for (let index = 0; index < 450; index++) turn(index);
  const nextRequest = (index) => turn(1000 + index) && Buffer.from(JSON.stringify({ model: "m", messages })).toString();
  const ours = await median(
    15,
    async (text) => {
      const request = parseJson(text);
      screen.sent(await screen.screen(request, anthropic.results(request), policies, true));
    },
    nextRequest,
  );
  report(
    "a 2 MB model request with a known history",
    `${ms(ours)}; JSON.parse ${ms(await median(15, JSON.parse, nextRequest))}`,
  );

  const token = Buffer.from(
    'event: content_block_delta\ndata: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" word"}}\n\n',
  );
  const { sidecar } = office().agent;
  sidecar.serve = () => ({ type: "text/event-stream", chunks: Array(50_000).fill(token) });
  const body = JSON.stringify({ model: "m", stream: true, messages: [] });
  const total = await timed(async () => (await sidecar.fetch("https://model.test/v1/messages", { body })).text());
  report("work for one streamed token", `${((total / 50_000) * 1000).toFixed(0)} µs`);

  const withRules = (length) =>
    policiesOf({
      rules: Array.from({ length }, (_, index) => ({
        name: `r${index}`,
        type: "SOFT",
        tier: 3,
        ...(index % 2 ? { pattern: `acme${index}_[a-z]{20}` } : { when: `tool.name == "t${index}"` }),
      })),
    });
  report(
    "100 and 1,000 rules",
    `${ms(await judging(withRules(100), 1000, 50))} and ${ms(await judging(withRules(1000), 1000, 50))}`,
  );
}
