import { isValidPhoneNumber } from "libphonenumber-js/min";
import creditCard from "validator/lib/isCreditCard.js";
import email from "validator/lib/isEmail.js";
import iban from "validator/lib/isIBAN.js";
import identityCard from "validator/lib/isIdentityCard.js";
import luhn from "validator/lib/isLuhnNumber.js";
import { recently } from "#core/contract/memo.ts";
import type { PersonalClass } from "#crds/scalars.ts";
import { decodedTexts } from "./decode.ts";
import { allMatches, joinOverlaps, type Span, textBefore, toSpan } from "./span.ts";

// Loading all of validator would cost every sidecar a hundred modules. Its single modules are typed as CommonJS.
const isCreditCard = creditCard.default;
const isEmail = email.default;
const isIBAN = iban.default;
const isIdentityCard = identityCard.default;
const isLuhnNumber = luhn.default;

export interface PersonalDatum extends Span {
  class: PersonalClass;
  value: string;
}

/** A pattern finds candidates cheaply, and a library's checksum or numbering plan decides. */
interface Recognizer {
  class: PersonalClass;
  candidate: RegExp;
  /** `before` is the text just ahead of the candidate, which may say what a bare number is. */
  accepts(value: string, before: string): boolean;
}

const onlyDigits = (value: string): string => value.replace(/\D/g, "");

const RECOGNIZERS: Recognizer[] = [
  {
    class: "iban",
    candidate: /\b[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b/gi,
    accepts: (value) => isIBAN(value),
  },
  {
    class: "card",
    candidate: /(?<![\w.-])\d{4}(?:\d{8,15}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{1,4}(?:\1\d{3})?)?)(?!\w|[.-]\d)/g,
    // One number in ten passes Luhn's check, so an issuer that the library does not know needs a word of support.
    accepts: (value, before) =>
      isCreditCard(value) || (/card|\bcc\b|\bpan\b|credit|debit/i.test(before) && isLuhnNumber(value)),
  },
  {
    class: "national-id",
    candidate: /(?<![\w.-])(?!000|666|9)\d{3}([ -]?)(?!00)\d\d\1(?!0000)\d{4}(?!\w|[.-]\d)/g,
    accepts: (value, before) => value.includes("-") || /ssn|social.security/i.test(before),
  },
  { class: "national-id", candidate: /\b[XYZ\d]\d{7}[A-Z]\b/g, accepts: (value) => isIdentityCard(value, "ES") },
  { class: "national-id", candidate: /\b\d{6}[-A]\d{3}[\dA-Y]\b/g, accepts: (value) => isIdentityCard(value, "FI") },
  { class: "national-id", candidate: /\b\d{17}[\dX]\b/g, accepts: (value) => isIdentityCard(value, "zh-CN") },
  {
    class: "national-id",
    candidate: /\b\d{4} ?\d{4} ?\d{3,4}\b/g,
    accepts: (value, before) =>
      (/aadhaa?r/i.test(before) && isIdentityCard(value, "IN")) ||
      (/pesel/i.test(before) && isIdentityCard(value, "PL")),
  },
  {
    class: "phone",
    candidate: /(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){7,14}(?!\d)/g,
    accepts: (value) => isValidPhoneNumber(`+${onlyDigits(value.replace("(0)", ""))}`),
  },
  {
    class: "phone",
    candidate: /(?<![\w.+-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?!\w|[.-]\d)/g,
    accepts: (value) => isValidPhoneNumber(value, "US"),
  },
];

/** Candidates are sought only within `REACH` of such a run of digits. */
const LONG_NUMBER = /\d(?:[ .()-]{0,2}\d){5,32}/g;
const REACH = 48;
const mayHoldAny = recently((whole) =>
  decodedTexts(whole).some(({ text }) => text.includes("@") || text.search(LONG_NUMBER) !== -1),
);

const DOMAIN = /@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}/g;
const LOCAL_PART = /[\w.%+-]/;
/** `git@github.com:acme/api`, `postgres://app@db.internal` and `logo@2x.png` are nobody's address. */
const NOT_A_MAILBOX = /^(?:git|no-?reply)@|\.(?:png|jpe?g|gif|svg|webp|js|ts|py|service|gserviceaccount\.com)$/i;

/** The personal data in a text and in its decoded forms, placed in the text itself. `name` is the key it stands under. */
export function findPersonalData(text: string, name = ""): PersonalDatum[] {
  if (!mayHoldAny(text)) return [];
  return decodedTexts(text).flatMap((view) =>
    [...numbersIn(view.text, name), ...emailsIn(view.text)].map((datum) => ({ ...datum, ...view.locate(datum) })),
  );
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
        const before = `${name} ${textBefore(text, start, 48)}`;
        const value = withoutTrailingGroups(match[0]).find((reading) => accepts(reading, before));
        if (value) found.push({ class: personalClass, value, start, end: start + value.length });
      }
    }
  }
  return found;
}

function aroundLongNumbers(text: string): Span[] {
  const numbers = allMatches(LONG_NUMBER, text).map(toSpan);
  return joinOverlaps(numbers.map(({ start, end }) => ({ start: Math.max(0, start - REACH), end: end + REACH })));
}

/** A number in groups may have swallowed what follows it: an expiry date, a currency, a short word. */
function withoutTrailingGroups(candidate: string): string[] {
  const groups = candidate.split(" ");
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
    return !inUrl && !escaped && !NOT_A_MAILBOX.test(value) && isEmail(value)
      ? [{ class: "email", value, start, end }]
      : [];
  });
}
