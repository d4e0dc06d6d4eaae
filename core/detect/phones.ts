import { isValidPhoneNumber, Metadata } from "libphonenumber-js/min";

// The library builds its patterns anew for each number, which costs more than all else in a list of contacts. Here they
// are compiled once for each calling code. A test holds the answers to the library's own.

/** The library's `Metadata`, of which its typings leave most out. */
interface Plans {
  hasCallingCode(code: string): boolean;
  getCountryCodesForCallingCode(code: string): string[] | undefined;
  selectNumberingPlan(countryOrCode: string): { numberingPlan: Plan };
}

interface Plan {
  nationalPrefixForParsing(): string | undefined;
  nationalNumberPattern(): string;
  leadingDigits(): string | undefined;
  type(name: string): { pattern(): string; possibleLengths(): number[] } | undefined;
}

interface CallingCode {
  /** What a caller from inside the country dials first. */
  nationalPrefix?: RegExp;
  /** The countries that share the code, the main one first. */
  countries: { claims?: RegExp; valid: RegExp }[];
}

const TYPES = "FIXED_LINE MOBILE PREMIUM_RATE TOLL_FREE SHARED_COST VOIP PERSONAL_NUMBER PAGER UAN VOICEMAIL";
const NORTH_AMERICAN = /^1\d{3}[2-9]\d{6}$/;

const callingCodes = new Map<string, CallingCode | undefined>();

/** Whether these digits, from the calling code on, are somebody's number. In North America the area code decides. */
export const isPhone = (digits: string): boolean =>
  isValid(digits) || (NORTH_AMERICAN.test(digits) && isValid(`${digits.slice(0, 4)}2345678`));

function isValid(digits: string): boolean {
  for (let length = 1; length <= 3; length++) {
    const code = digits.slice(0, length);
    if (!callingCodes.has(code)) callingCodes.set(code, compile(code));
    const known = callingCodes.get(code);
    if (!known) continue;
    const { nationalPrefix, countries } = known;
    const national = digits.slice(length);
    if (nationalPrefix?.test(national)) return isValidPhoneNumber(`+${digits}`);
    const country = countries.find(({ claims }) => claims?.test(national)) ?? countries[0];
    return country?.valid.test(national) === true;
  }
  return false;
}

function compile(code: string): CallingCode | undefined {
  const metadata = new Metadata() as unknown as Plans;
  if (!metadata.hasCallingCode(code)) return undefined;
  // A code such as 800 belongs to no country.
  const plans = (metadata.getCountryCodesForCallingCode(code) ?? [code]).map(
    (country) => metadata.selectNumberingPlan(country).numberingPlan,
  );
  const prefix = plans[0]?.nationalPrefixForParsing();
  return { nationalPrefix: prefix ? start(prefix) : undefined, countries: plans.map(compileCountry) };
}

function compileCountry(plan: Plan): CallingCode["countries"][number] {
  const types = TYPES.split(" ").flatMap((name) => {
    const type = plan.type(name);
    if (!type?.pattern()) return [];
    const lengths = type.possibleLengths().map((length) => `.{${length}}`);
    return `(?=(?:${lengths.join("|")})$)(?:${type.pattern()})$`;
  });
  const valid = start(`(?=(?:${plan.nationalNumberPattern()})$)(?:${types.join("|")})`);
  const leading = plan.leadingDigits();
  return { valid, claims: leading ? start(leading) : types.length > 0 ? valid : undefined };
}

const start = (source: string): RegExp => new RegExp(`^(?:${source})`);
