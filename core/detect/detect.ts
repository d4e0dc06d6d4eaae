import { perDefinition } from "#core/contract/definition.ts";
import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { JsonObject, TextField } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { PersonalData, Role } from "#crds/policy.ts";
import type { DataClass } from "#crds/scalars.ts";
import { evidentSecretsUnder } from "./credentials.ts";
import { isInternalHost, leavesPod } from "./destination.ts";
import { exposures } from "./exposure.ts";
import type { Formats } from "./formats.ts";
import { instructionsIn } from "./instructions.ts";
import { personalClasses, personalLeaks } from "./leak.ts";
import { findPersonalData, type PersonalDatum } from "./personal.ts";
import { roleBreaches } from "./role.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { hasScriptMarks, scriptInjection } from "./script.ts";
import type { Secret } from "./secret.ts";
import { SHORT } from "./signs.ts";
import { visitTexts } from "./walk.ts";

export { DETECTOR_RULES };

export interface Inspection {
  ruleMatches: RuleMatch[];
  dataClasses: DataClass[];
}

/** What the detectors make of one effect. */
export function inspect(
  effect: Effect,
  proposal: Proposal,
  { personalData, roles, formats }: { personalData: PersonalData[]; roles: Role[]; formats?: Formats },
): Inspection {
  const content = scanPayload(effect.payload);
  const secrets = formats
    ? effect.payload.flatMap(({ path, text }) => evidentSecretsUnder(path, text, formats))
    : content.secrets;
  const { target } = effect;
  const personal = content.personal.filter(
    ({ value }) => value.length !== target.length || value.toLowerCase() !== target,
  );
  const certain = secrets.some(({ confidence }) => confidence === "certain");
  const likely = !certain && secrets.some(({ confidence }) => confidence === "likely");
  const spills = likely && leavesPod(effect) && (effect.class !== "read" || isOutsideSearch(effect));
  return {
    ruleMatches: [
      ...(spills ? [{ rule: DETECTOR_RULES.possibleSecret }] : []),
      ...scriptInjection(effect, proposal, content.marked),
      ...personalLeaks(effect, personal, personalData),
      ...roleBreaches(effect, proposal, roles),
    ],
    dataClasses: [...personalClasses(personal), ...(certain || likely ? (["credential"] as const) : [])],
  };
}

/** Other reads hold a secret in order to log in. A search has no use for one, and its engine keeps what it is asked. */
function isOutsideSearch({ host, sql, payload }: Effect): boolean {
  const isQuery = ({ path }: TextField): boolean => /(?:^|\.)(?:q|query|question|search_?\w*)$/i.test(path);
  return !sql && (host === "" || !isInternalHost(host)) && payload.some(isQuery);
}

/** What concerns the call as a whole: credentials anywhere in it, and a definition that instructs the agent. */
export function inspectCall(proposal: Proposal, formats?: Formats): RuleMatch[] {
  const detail = poisonIn(proposal.tool);
  return [...exposures(proposal, formats), ...(detail ? [{ rule: DETECTOR_RULES.poisonedTool, detail }] : [])];
}

interface Content {
  secrets: Secret[];
  personal: PersonalDatum[];
  /** The fields that may hold a script. */
  marked: TextField[];
}

/** The effects of one call often share a payload, as the recipients of one message do. It is read once. */
const scanPayload = remembered((payload: TextField[]): Content => {
  const all: Content = { secrets: [], personal: [], marked: [] };
  for (const field of payload) {
    const { secrets, personal, isMarked } = field.text.length < SHORT ? scanField(field) : scanLongField(field);
    for (const secret of secrets) all.secrets.push(secret);
    for (const datum of personal) all.personal.push(datum);
    if (isMarked) all.marked.push(field);
  }
  return all;
});

const scanField = ({ path, text }: TextField) => ({
  secrets: evidentSecretsUnder(path, text),
  personal: findPersonalData(text, path),
  isMarked: hasScriptMarks(text),
});

/** Payloads that differ may still share a field. */
const scanLongField = remembered(scanField);

const poisonInSchema = remembered((schema: JsonObject): string => {
  let found: string | undefined;
  visitTexts(schema, (text) => {
    found ??= instructionsIn(text);
  });
  return found ?? "";
});

const poisonIn = perDefinition(
  ({ description = "", inputSchema }) => instructionsIn(description) ?? (inputSchema && poisonInSchema(inputSchema)),
);
