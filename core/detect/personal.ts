import iban from "validator/lib/isIBAN.js";
import identityCard from "validator/lib/isIdentityCard.js";
import { recently } from "#core/contract/memo.ts";
import type { PersonalClass } from "#crds/scalars.ts";
import { isCard, type Surroundings } from "./cards.ts";
import { decodedTexts } from "./decode.ts";
import { labelOf, namesThing } from "./labels.ts";
import { isPhone } from "./phones.ts";
import { hasSign, SHORT, SIGN } from "./signs.ts";
import { joinPatterns, type Span, textBefore } from "./span.ts";
import { nameIn } from "./walk.ts";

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
const LOCAL_PART = /(?<=([\w.%+-]{0,64}))/y;
const IN_URL = /(?<=:\/\/(?:[^\s/@]{0,64}:)?)/y;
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

/** The personal data in a text and in its decoded forms, placed in the text itself. `name` is its key or path. */
export function findPersonalData(text: string, name = ""): PersonalDatum[] {
  if (text.length >= SHORT) return foundBefore(text, nameIn(name));
  return text.length >= SHORTEST && hasSign(text, SIGN.at | SIGN.number | SIGN.encoding)
    ? findDecoded(text, nameIn(name))
    : [];
}

const lastFound = recently((): { name?: string; data: PersonalDatum[] } => ({ data: [] }));

function foundBefore(text: string, name: string): PersonalDatum[] {
  const last = lastFound(text);
  if (last.name !== name) Object.assign(last, { name, data: findDecoded(text, name) });
  return last.data;
}

function findDecoded(text: string, name: string): PersonalDatum[] {
  const found: PersonalDatum[] = [];
  for (const view of decodedTexts(text)) {
    const add: Add = (kind, value, at) => {
      const { start, end } = view.locate({ start: at, end: at + value.length });
      found.push({ class: kind, value, start, end });
    };
    if (hasSign(view.text, SIGN.number)) findNumbers(view.text, name, add);
    if (view.text.includes("@")) findEmails(view.text, add);
  }
  return found;
}

type Add = (kind: PersonalClass, value: string, start: number) => void;

export const personalDataIn = (text: string): PersonalClass[] => [
  ...new Set(findPersonalData(text).map((datum) => datum.class)),
];

function findNumbers(text: string, name: string, add: Add): void {
  for (const stretch of aroundLongNumbers(text)) {
    const part = text.slice(stretch.start, stretch.end);
    for (const { class: kind, candidate, accepts } of RECOGNIZERS) {
      candidate.lastIndex = 0;
      for (let match = candidate.exec(part); match; match = candidate.exec(part)) {
        const start = stretch.start + match.index;
        const before = `${name} ${textBefore(text, start, REACH)}`;
        const label = () => labelOf(text, start, name);
        for (let value: string | undefined = match[0], cuts = 0; value && cuts <= 2; cuts++) {
          const end = start + value.length;
          if (accepts(value, { before, after: text.slice(end, end + REACH), label })) {
            add(kind, value, start);
            break;
          }
          value = withoutLastGroup(value);
        }
      }
    }
  }
}

function aroundLongNumbers(text: string): Span[] {
  const stretches: Span[] = [];
  let last: Span | undefined;
  LONG_NUMBER.lastIndex = 0;
  for (let match = LONG_NUMBER.exec(text); match; match = LONG_NUMBER.exec(text)) {
    const start = Math.max(0, match.index - REACH);
    const end = LONG_NUMBER.lastIndex + REACH;
    if (last && start < last.end) last.end = end;
    else {
      last = { start, end };
      stretches.push(last);
    }
  }
  return stretches;
}

/** A number in groups may have swallowed what follows it: an expiry date, a currency, a short word. Three groups stay. */
const withoutLastGroup = (value: string): string | undefined => /^((?:[^ ]* ){2}.*) /.exec(value)?.[1];

function findEmails(text: string, add: Add): void {
  DOMAIN.lastIndex = 0;
  for (let domain = DOMAIN.exec(text); domain; domain = DOMAIN.exec(text)) {
    LOCAL_PART.lastIndex = domain.index;
    const start = domain.index - (LOCAL_PART.exec(text)?.[1]?.length ?? 0);
    const value = text.slice(start, DOMAIN.lastIndex);
    IN_URL.lastIndex = start;
    const isEscaped = start > 0 && text[start - 1] === "\\";
    if (!isEscaped && !IN_URL.test(text) && !NOT_A_MAILBOX.test(value) && MAILBOX.test(value))
      add("email", value, start);
  }
}
