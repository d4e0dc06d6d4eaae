import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { JsonObject, TextField } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";
import type { Proposal, Tool } from "#core/contract/proposal.ts";
import type { PersonalData, Role } from "#crds/policy.ts";
import type { DataClass } from "#crds/scalars.ts";
import { secretsUnder } from "./credentials.ts";
import { isInternalHost, leavesPod } from "./destination.ts";
import { exposures } from "./exposure.ts";
import type { Formats } from "./formats.ts";
import { instructionsIn } from "./instructions.ts";
import { personalClasses, personalLeaks } from "./leak.ts";
import { findPersonalData, type PersonalDatum } from "./personal.ts";
import { roleBreaches } from "./role.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { scriptInjection } from "./script.ts";
import type { Secret } from "./secret.ts";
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
  const contents = effect.payload.map(scanField);
  const secrets = formats
    ? effect.payload.flatMap(({ path, text }) => secretsUnder(path.slice(-64), text, formats))
    : contents.flatMap((content) => content.secrets);
  const personal = contents
    .flatMap((content) => content.personal)
    .filter(({ value }) => value.toLowerCase() !== effect.target);
  const certain = secrets.some(({ confidence }) => confidence === "certain");
  const likely = !certain && secrets.some(({ confidence }) => confidence === "likely");
  const spills = likely && leavesPod(effect) && (effect.class !== "read" || isOutsideSearch(effect));
  return {
    ruleMatches: [
      ...(spills ? [{ rule: DETECTOR_RULES.possibleSecret }] : []),
      ...scriptInjection(effect, proposal),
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

/** The effects of one call often share a payload, as the recipients of one message do. It is read once. */
const scanField = remembered(({ path, text }: TextField): { secrets: Secret[]; personal: PersonalDatum[] } => {
  const name = path.slice(-64);
  return { secrets: secretsUnder(name, text), personal: findPersonalData(text, name) };
});

const poisonInSchema = remembered((schema: JsonObject): string => {
  let found: string | undefined;
  visitTexts(schema, (text) => {
    found ??= instructionsIn(text);
  });
  return found ?? "";
});

function poisonIn({ description = "", inputSchema }: Tool): string | undefined {
  return instructionsIn(description) ?? (inputSchema && poisonInSchema(inputSchema));
}
