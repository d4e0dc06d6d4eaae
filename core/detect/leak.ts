import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { PersonalData } from "#crds/policy.ts";
import type { PersonalClass } from "#crds/scalars.ts";
import { isInternalHost, leavesPod } from "./destination.ts";
import type { PersonalDatum } from "./personal.ts";
import { DETECTOR_RULES } from "./rules.ts";

/** An address or two is part of ordinary work: a signature, an author, a contact. This many are a list. */
const CONTACT_LIST = 5;

const isContact = (found: PersonalClass): boolean => found === "email" || found === "phone";

/** The classes that matter even where policy is silent: any card, IBAN or national id, and lists of contacts. */
export function graveClasses(data: PersonalDatum[]): PersonalClass[] {
  const contacts = new Set<string>();
  for (const datum of data) {
    if (isContact(datum.class) && contacts.add(datum.value.toLowerCase()).size === CONTACT_LIST) break;
  }
  return personalClasses(data).filter((found) => !isContact(found) || contacts.size >= CONTACT_LIST);
}

export const personalClasses = (data: PersonalDatum[]): PersonalClass[] => [
  ...new Set(data.map((datum) => datum.class)),
];

/** Personal data on its way to a destination that policy has not allowed for its class. */
export function personalLeaks(effect: Effect, data: PersonalDatum[], policies: PersonalData[]): RuleMatch[] {
  // Asking the organisation's own systems about a customer is a look-up.
  if (data.length === 0 || !leavesPod(effect) || (effect.class === "read" && isInternalHost(effect.host))) return [];
  const classes = policies.length === 0 || effect.class === "read" ? graveClasses(data) : personalClasses(data);
  const recipientDomain = effect.class === "send" ? /@([\w.-]+)$/.exec(effect.target)?.[1] : undefined;
  const destinations = [effect.host, recipientDomain ?? ""].filter(Boolean);
  const reaches = (pattern: string): boolean => pattern === "*" || destinations.some((to) => matchesHost(pattern, to));

  return (policies.length > 0 ? policies : [{}]).flatMap(({ allow = [], tier }: PersonalData): RuleMatch[] => {
    const allowed = allow.filter(({ hosts }) => hosts.some(reaches)).flatMap((entry) => entry.classes);
    const leaked = classes.filter((found) => !allowed.includes(found));
    return leaked.length > 0 ? [{ rule: DETECTOR_RULES.personalData, detail: leaked.join(", "), tier }] : [];
  });
}
