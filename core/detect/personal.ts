import { isValidPhoneNumber } from "libphonenumber-js/min";
import iban from "validator/lib/isIBAN.js";
import identityCard from "validator/lib/isIdentityCard.js";
import type { PersonalClass } from "#crds/scalars.ts";
import { isCard, type Surroundings } from "./cards.ts";
import { decodedTexts } from "./decode.ts";
import { labelOf, namesThing } from "./labels.ts";
import { allMatches, joinOverlaps, joinPatterns, type Span, textBefore, toSpan } from "./span.ts";

// Loading all of validator would cost every sidecar a hundred modules. Its single modules are typed as CommonJS.
const isIBAN = iban.default;
const isIdentityCard = identityCard.default;

export interface PersonalDatum extends Span {
  class: PersonalClass;
  value: string;
}

/** A pattern finds candidates cheaply, and a library's checksum or numbering plan decides. */
interface Recognizer {
  class: PersonalClass;
  candidate: RegExp;
  accepts(value: string, around: Surroundings): boolean;
}

const onlyDigits = (value: string): string => value.replace(/\D/g, "");

const isIdOf =
  (country: "ES" | "FI" | "zh-CN"): Recognizer["accepts"] =>
  (value, { label }) =>
    isIdentityCard(value, country) && !namesThing(label());

const PHONE_WORD = /phone|\btel\b|mobile/i;
const NORTH_AMERICAN = /^1(\d{3})[2-9]\d{6}$/;
const areasInUse = new Map<string, boolean>();

/** The library tries up to 25 countries for a North American number, so it is asked once for each area code. */
function isPhone(digits: string): boolean {
  const area = NORTH_AMERICAN.exec(digits)?.[1];
  if (area && !areasInUse.has(area)) areasInUse.set(area, isValidPhoneNumber(`+1${area}2345678`));
  return (area && areasInUse.get(area)) || isValidPhoneNumber(`+${digits}`);
}

const RECOGNIZERS: Recognizer[] = [
  {
    class: "iban",
    candidate: /\b[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b/gi,
    accepts: (value) => isIBAN(value),
  },
  {
    class: "card",
    candidate: /(?<![\w.-])\d{4}(?:\d{8,15}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{1,4}(?:\1\d{3})?)?)(?!\w|[.-]\d)/g,
    accepts: isCard,
  },
  {
    class: "national-id",
    candidate: /(?<![\w.-])(?!000|666|9)\d{3}([ -]?)(?!00)\d\d\1(?!0000)\d{4}(?!\w|[.-]\d)/g,
    accepts: (value, { before, label }) =>
      /ssn|social.security/i.test(before) || (value.includes("-") && !namesThing(label())),
  },
  { class: "national-id", candidate: /\b[XYZ\d]\d{7}[A-Z]\b/g, accepts: isIdOf("ES") },
  { class: "national-id", candidate: /\b\d{6}[-A]\d{3}[\dA-Y]\b/g, accepts: isIdOf("FI") },
  { class: "national-id", candidate: /\b\d{17}[\dX]\b/g, accepts: isIdOf("zh-CN") },
  {
    class: "national-id",
    candidate: /\b\d{4} ?\d{4} ?\d{3,4}\b/g,
    accepts: (value, { before }) =>
      (/aadhaa?r/i.test(before) && isIdentityCard(value, "IN")) ||
      (/pesel/i.test(before) && isIdentityCard(value, "PL")),
  },
  {
    class: "phone",
    candidate: /(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){7,14}(?!\d)/g,
    accepts: (value) => isPhone(onlyDigits(value.replace("(0)", ""))),
  },
  {
    class: "phone",
    candidate: /(?<![\w.+-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?!\w|[.-]\d)/g,
    accepts: (value, { before, label }) =>
      isPhone(`1${onlyDigits(value)}`) && (PHONE_WORD.test(before) || !namesThing(label())),
  },
];

/** Candidates are sought only within `REACH` of such a run of digits. */
const LONG_NUMBER = /\d(?:[ .()-]{0,2}\d){5,32}/g;
const REACH = 48;
/** As in `a@b.cc`. */
const SHORTEST = 6;

const DOMAIN = /@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}/g;
const LOCAL_PART = /[\w.%+-]/;
const MAILBOX = /^[\w%+-]+(?:\.[\w%+-]+)*@(?:[a-z\d](?:[a-z\d-]*[a-z\d])?\.)+(?:[a-z]{2,}|xn--[a-z\d-]+)$/i;
/** What has the form of an address and is nobody's. */
const NOT_A_MAILBOX = joinPatterns(
  [
    /^(?:git|no-?reply)@|\.gserviceaccount\.com$/, // a machine's account
    /\.(?:png|jpe?g|gif|svg|webp|js|ts|py|json|css|tgz|service|socket|timer)$/, // logo@2x.png, getty@tty1.service
    /@v?\d+\.\d+\./, // react@19.0.0-rc.next
    /@(?:openssh\.com|libssh\.org)$/, // the names of SSH's algorithms
  ],
  "i",
);

/** The personal data in a text and in its decoded forms, placed in the text itself. `name` is the key it stands under. */
export function findPersonalData(text: string, name = ""): PersonalDatum[] {
  if (text.length < SHORTEST) return [];
  const found: PersonalDatum[] = [];
  for (const view of decodedTexts(text)) {
    for (const datum of numbersIn(view.text, name).concat(emailsIn(view.text))) {
      found.push(Object.assign(datum, view.locate(datum)));
    }
  }
  return found;
}

export const personalDataIn = (text: string): PersonalClass[] => [
  ...new Set(findPersonalData(text).map((datum) => datum.class)),
];

function numbersIn(text: string, name: string): PersonalDatum[] {
  const found: PersonalDatum[] = [];
  for (const stretch of aroundLongNumbers(text)) {
    const part = text.slice(stretch.start, stretch.end);
    for (const { class: personalClass, candidate, accepts } of RECOGNIZERS) {
      for (const match of allMatches(candidate, part)) {
        const start = stretch.start + match.index;
        const value = withoutTrailingGroups(match[0]).find((reading) =>
          accepts(reading, {
            before: `${name} ${textBefore(text, start, REACH)}`,
            after: text.slice(start + reading.length, start + reading.length + REACH),
            label: () => labelOf(text, start, name),
          }),
        );
        if (value) found.push({ class: personalClass, value, start, end: start + value.length });
      }
    }
  }
  return found;
}

function aroundLongNumbers(text: string): Span[] {
  const numbers = allMatches(LONG_NUMBER, text).map(toSpan);
  if (numbers.length === 0) return numbers;
  return joinOverlaps(numbers.map(({ start, end }) => ({ start: Math.max(0, start - REACH), end: end + REACH })));
}

/** A number in groups may have swallowed what follows it: an expiry date, a currency, a short word. */
function withoutTrailingGroups(candidate: string): string[] {
  const groups = candidate.split(" ");
  if (groups.length <= 3) return [candidate];
  return [0, 1, 2]
    .filter((cut) => cut === 0 || groups.length - cut >= 3)
    .map((cut) => groups.slice(0, groups.length - cut).join(" "));
}

function emailsIn(text: string): PersonalDatum[] {
  if (!text.includes("@")) return [];
  return allMatches(DOMAIN, text).flatMap((domain): PersonalDatum[] => {
    let start = domain.index;
    while (start > domain.index - 64 && LOCAL_PART.test(text.charAt(start - 1))) start--;
    const { end } = toSpan(domain);
    const value = text.slice(start, end);
    const inUrl = /:\/\/(?:[^\s/@]{0,64}:)?$/.test(textBefore(text, start, 68));
    const escaped = text[start - 1] === "\\";
    return !inUrl && !escaped && !NOT_A_MAILBOX.test(value) && MAILBOX.test(value)
      ? [{ class: "email", value, start, end }]
      : [];
  });
}
