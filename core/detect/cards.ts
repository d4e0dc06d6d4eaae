import luhn from "validator/lib/isLuhnNumber.js";
import { namesIdentifier, namesThing, wordSet, wordsOf } from "./labels.ts";

const isLuhnNumber = luhn.default;

/** What stands around a number, and may say what it is. */
export interface Surroundings {
  before: string;
  after: string;
  label(): string[];
}

/** Each network's leading digits and its usual length. */
const NETWORKS = [
  { name: "Visa", prefix: /^4/, length: 16 },
  { name: "Mastercard and Mir", prefix: /^(?:5[1-5]|2[2-6]|27[0-2])/, length: 16 },
  { name: "American Express", prefix: /^3[47]/, length: 15 },
  { name: "Diners Club", prefix: /^3(?:0[0-5]|[689])/, length: 14 },
  { name: "JCB", prefix: /^35/, length: 16 },
  { name: "Discover, RuPay and UnionPay", prefix: /^(?:6[025]|64[4-9]|508|81)/, length: 16 },
  { name: "Maestro", prefix: /^(?:50(?:18|20|38)|5893|6304|67)/, length: 16 },
];

const CARD_WORDS = wordSet(`
  card cards cardnumber cardno cardholder creditcard cc ccn ccnum pan credit debit
  visa mastercard amex maestro unionpay jcb diners tarjeta carte carta cartão karte kartennummer kreditkarte`);
const PAYMENT_WORDS = wordSet("pay paid payment charge charged refund bill billing");
const TRIAL_WORDS = wordSet("test tests testing sandbox dummy fake example sample");
const CARD_DETAILS =
  /^\W{0,4}(?:exp(?:iry|ires|iration)?\W{0,4}(?:date\W{0,4})?)?[01]\d\/(?:20)?\d\d(?![\d/])|\bcv[cv]/i;
const UNIT = /^ ?(?:bytes|bits|[nµum]s|(?:nano|micro|milli)?seconds|wei|rows|ticks|cycles)\b/i;

/** One number in ten passes Luhn's check, so the check alone makes no card. Its shape and its surroundings decide. */
export function isCard(value: string, { before, after, label }: Surroundings): boolean {
  const digits = value.replace(/\D/g, "");
  if (!isLuhnNumber(digits) || digits.startsWith("00") || UNIT.test(after)) return false;
  const words = wordsOf(before);
  const says = (vocabulary: Set<string>): boolean => words.some((word) => vocabulary.has(word));
  // Payment providers publish numbers such as 4242 4242 4242 4242 for trying things out.
  if (says(TRIAL_WORDS) && new Set(digits).size <= 4) return false;
  if (CARD_DETAILS.test(after)) return true;

  const network = NETWORKS.find(({ prefix }) => prefix.test(digits));
  const isUsual = network?.length === digits.length;
  const isGrouped = digits !== value;
  const name = label();
  if (namesThing(name)) return false;
  if (namesIdentifier(name)) return isUsual && (isGrouped || name.some((word) => CARD_WORDS.has(word)));
  if (isUsual || says(CARD_WORDS) || name.some((word) => CARD_WORDS.has(word))) return true;
  return network !== undefined && digits.length > 12 && (says(PAYMENT_WORDS) || (isGrouped && digits.length === 19));
}
