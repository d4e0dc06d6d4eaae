import { hash } from "node:crypto";
import { groupBy, unique } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import { Matcher } from "#crds/policy.ts";
import { findAmounts } from "./amounts.ts";
import { argumentConditions } from "./arguments.ts";
import { BAR, callEvidence, countCalls, type Drafted, LEARNED } from "./evidence.ts";
import { routeConditions, routePattern } from "./routes.ts";
import { quote, type Shape, shapesOf } from "./shapes.ts";
import type { Stop } from "./stops.ts";

export interface ClearDraft extends Drafted<Matcher> {
  stops: [Stop, ...Stop[]];
}

const SHOWN_EXAMPLES = 3;

/** One rule for each kind of effect, route and shape of target that was seen often enough, the busiest first. */
export function draftClearRules(stops: Stop[]): ClearDraft[] {
  return [...groupBy(stops, (stop) => kindCondition(stop) + routePattern(stop)).values()]
    .flatMap(byShape)
    .flatMap(([shape, alike]) => clearRule([kindCondition(alike[0]), ...routeConditions(alike), shape], alike) ?? [])
    .sort((a, b) => b.stops.length - a.stops.length)
    .slice(0, BAR.entries);
}

/** Who does what, where, and with which tool. The class keeps out destruction and forced pushes. */
export function actCondition({ replay, proposal: { tool }, effect }: Stop): string {
  return [
    `origin.workload == ${quote(replay.origin.workload)}`,
    `tool.server == ${quote(tool.server)} && tool.name == ${quote(tool.name)}`,
    `effect.class == ${quote(effect.class)} && effect.host == ${quote(effect.host)}`,
  ].join("\n&& ");
}

function kindCondition(stop: Stop): string {
  const { http, findings } = stop.effect;
  const rules = unique(findings.map(({ rule }) => rule)).sort();
  return [
    actCondition(stop),
    rules.length > 0 ? `effect.rules.all(rule, rule in ${JSON.stringify(rules)})` : "size(effect.rules) == 0",
    ...(http ? [`has(effect.http) && effect.http.operation == ${quote(http.operation)}`] : []),
  ].join("\n&& ");
}

/** Each stop goes to the widest shape that has the evidence for it. */
function byShape(stops: Stop[]): [string, [Stop, ...Stop[]]][] {
  const left = new Map(stops.map((stop) => [stop, shapesOf(stop.effect)]));
  const found: [string, [Stop, ...Stop[]]][] = [];
  for (const round of [0, 1, 2]) {
    const offers = [...left].flatMap(([stop, rounds]) => (rounds[round] ?? []).map((shape) => ({ stop, shape })));
    for (const [condition, group] of groupBy(offers, ({ shape }) => shape.condition)) {
      const open = group.filter(({ stop }) => left.has(stop));
      const [first, ...others] = open.map(({ stop }) => stop);
      if (!first || !isSupported(open)) continue;
      found.push([condition, [first, ...others]]);
      for (const { stop } of open) left.delete(stop);
    }
  }
  return found;
}

function isSupported(offers: { stop: Stop; shape: Shape }[]): boolean {
  const variants = unique(offers.map(({ shape }) => shape.variant)).length;
  const calls = countCalls(offers.map(({ stop }) => stop.replay));
  return calls >= BAR.calls && offers.every(({ shape }) => variants >= shape.needs);
}

function clearRule(conditions: string[], stops: [Stop, ...Stop[]]): ClearDraft | undefined {
  const [{ proposal, effect, replay }] = stops;
  const bounds = argumentConditions(stops);
  const cap = effect.class === "spend" ? spendingCap(stops) : [];
  if (!bounds || !cap) return undefined;
  const when = [...conditions, ...bounds, ...cap].join("\n&& ");
  const rule = Matcher.safeParse({ name: learnedName(proposal.tool.name, conditions.join()), when }).data;
  const examples = unique(stops.map((stop) => stop.effect.summary));
  const evidence = [
    `${replay.origin.workload}: ${callEvidence(stops.map((stop) => stop.replay))}`,
    ...examples.slice(0, SHOWN_EXAMPLES).map((example) => `  ${example}`),
    ...(examples.length > SHOWN_EXAMPLES ? [`  and ${count(examples.length - SHOWN_EXAMPLES, "other")}`] : []),
  ];
  return rule && { value: rule, evidence, stops };
}

/** Money is cleared only up to the largest amount that was seen. */
function spendingCap(stops: Stop[]): string[] | undefined {
  const amounts = findAmounts(stops);
  if (!amounts) return undefined;
  const largest = stops.reduce((most, { args }) => Math.max(most, amounts.of(args)), 0);
  return [`${amounts.path} > 0 && ${amounts.path} <= ${largest}`];
}

/** The same for the same subject, so that two drafts can be compared line by line. */
export function learnedName(label: string, subject: string): string {
  const words =
    label
      .toLowerCase()
      .slice(0, 30)
      .match(/[a-z0-9]+/g) ?? [];
  return [LEARNED, ...words, hash("sha256", subject, "hex").slice(0, 8)].join("-");
}
