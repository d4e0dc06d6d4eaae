import { judgePassword } from "./passwords.ts";
import { isPlaceholder, isStockPassword, looksGenerated, looksRandom } from "./placeholder.ts";
import type { Secret } from "./secret.ts";
import { hasSign, SIGN } from "./signs.ts";
import { allMatches, groupSpan, joinPatterns, textBefore } from "./span.ts";

const SECRET_WORDS =
  "pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|signature|key[_-]?base|key-data|" +
  "(?:api|access|account|private|secret|signing|encryption|license|subscription|auth|functions|master|client|app)[_-]?key";
/** These name a secret only as a word of their own, and only where the value looks like one. */
const SHORT_WORDS = `[_.-](?:pass|pw|key|pat|auth|salt|pepper)|[?&;](?:sig|key|code|auth|appid)|"auth|\\bpass|rootpw|bindpw`;
/** It is tried at the end of a name, and reads backward. */
const SECRET_NAME = new RegExp(`(?<=${SECRET_WORDS}|[_-]pass|^pass|^pin)`, "iy");
/** These end like secrets, and only mark a place in a list or a request, or are meant to be published. */
const HARMLESS_NAME = /(?:page|next|continuation|sync|progress|client|idempotency|cursor|csrf|xsrf)[_-]?token$/i;
const PUBLIC_NAME = /^x-amz-security-token$|public|publishable|site_?key|anon_?key|\bVITE_|\bREACT_APP_/i;
/** A variable in capitals that ends in `_KEY` holds a service's key, but for these. */
const SERVICE_KEY = /(?<!CACHE|IDEMPOTENCY|PARTITION|SORT|PRIMARY|OBJECT|S3|GPG|PUB|HOST|PROJECT|ROUTING|LOCK)_KEY$/;

const ASSIGNMENT = new RegExp(
  `(${SECRET_WORDS}|${SHORT_WORDS})\\\\?["']?(?:\\*{0,2} {0,4}(?:=>|:=|[:=])(?:\\*\\*(?= ))? {0,4}|(?<=--[\\w-]{1,32}) )` +
    `(?:\\\\?["']([^"'\\\\\\n]{1,4096})|(?:(?:Bearer|Basic|token) )?([^\\s"'\\\\&;,<>]{1,4096}))`,
  "dgi",
);
/** Whatever `ASSIGNMENT` matches has this in it. It starts from the sign, which is far rarer than the words' first letters. */
const ASSIGNS = new RegExp(
  `[:=](?<=(?:${SECRET_WORDS}|${SHORT_WORDS})\\\\?["']?\\*{0,2} {0,4}.)|--[\\w-]{1,32} (?<=(?:${SECRET_WORDS}|[_-]pass) )`,
  "i",
);

/** What stands before a password in commands, SQL, HTTP, XML, `.netrc`, `.pgpass`, Redis's settings and prose. */
const LEADS = [
  / (?:-u|--user) ["']?[\w.@-]{1,64}:/,
  /\b(?:IDENTIFIED BY|PASSWORD) '/,
  /\bsshpass -p ?["']?/,
  /\bmysql\w{0,5} [^\n|;]{0,80}?(?<= )-p["']?/,
  /\bredis-cli [^\n|;]{0,80}?(?<= )-a ["']?/,
  /\bBearer (?=\S{16})/,
  /<[Pp]assword>/,
  /\b(?:requirepass|masterauth) "?/,
  /:5432:[\w*-]{1,63}:[\w*-]{1,63}:/,
  /\blogin \S{1,64}\s{1,8}password /,
  /\b(?:[Pp]assword|API key|token|secret) is:? [`"']?(?=[^\s"'`]{0,16}(?:\d|[a-z][A-Z]))/,
];
const BY_POSITION = new RegExp(`(?:${LEADS.map(({ source }) => source).join("|")})([^\\s"'\`<]{3,4096})`, "dg");
/** Whatever `BY_POSITION` matches has this in it. */
const PLACES = /-[upa]|Bearer |BY '|RD '|assword[> ]|(?:key|token|secret) is|requirepass|masterauth|:5432:/;

/** A name and its value as two fields: in a pod's environment, in XML settings, and in PHP. */
const PAIRS = [
  /\b(?:name|key)"?[:=] ?"?([\w.-]{1,64})"?,?\s{1,40}"?value"?[:=] ?["']?([^\s"']{1,4096})/dg,
  /define\( ?["'](\w{1,64})["'], ?["']([^\s"']{1,4096})/dg,
];
/** Whatever `PAIRS` match has this in it. */
const PAIR_SIGN = /[:=(](?<=value"?[:=]|define\()/;
/** A call, an index, a sealed value such as `ENC[...]`, or a path. */
const REFERENCE = /^[A-Za-z_][\w.]*(?:\(.*\)|\[.*\]|\[[A-Z\d_]+)$|^\/[a-z]{2,}\//;

/** Names that make a value of the right shape a credential for certain. */
const TELLING_NAMES = [
  { label: "AWS secret key", name: /secret_?access_?key$|aws_?secret(?:_?key)?$/i, value: /^[A-Za-z0-9+/]{40}$/ },
  { label: "Azure access key", name: /(?:Account|SharedAccess)Key$/i, value: /^[A-Za-z0-9+/]{43,86}={1,2}$/ },
];
/** The storage and Cosmos DB emulators each have one key, which Microsoft publishes. These are how they begin. */
const EMULATOR_KEY = /^(?:Eby8vdM02xNO|C2y6yDjf5\/R\+)/;
const CONNECTION_STRING = /\b(?:server|data source|host|user id|uid|dbname)=[^\n]{0,200}[; ]$|\bjdbc:\S{1,200}[?&;]$/i;
const CONNECTION_HOST = /\b(?:(?:server|data source|host)=(?:tcp:)?|jdbc:\w+:\/\/)([\w.()-]+)/i;
const NO_VALUE = /^(?:true|false|null|none|\$\{?[A-Z_]+\}?|\[redacted.*)$/i;
/** A shared access signature for a whole account, or one that may change a whole container. */
const WIDE_SIGNATURE = /(?:^|[?&;=])srt=[sco]|^(?=.*\bsr=c\b).*\bsp=[a-z]*[wd]/;

/** A name is followed by `:` or `=`, or is an option or a constant. A place is marked by a word and a space, or a tag. */
export const mayNameSecret = (text: string): boolean =>
  hasSign(text, SIGN.colon | SIGN.equals) ||
  (hasSign(text, SIGN.letter) && hasSign(text, SIGN.space | SIGN.bracket) && WORDED_SIGNS.test(text));

const WORDED_SIGNS = joinPatterns([/--|define\(/, PLACES], "");

export function isSecretName(name: string): boolean {
  SECRET_NAME.lastIndex = name.length;
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** Values that their name gives away. */
export function namedSecrets(text: string): Secret[] {
  if (!ASSIGNS.test(text)) return [];
  return allMatches(ASSIGNMENT, text).flatMap((match): Secret[] => {
    const [, word = "", quoted, bare = ""] = match;
    const before = textBefore(text, match.index, 240);
    const name = (/[\w.-]*$/.exec(before.slice(-40))?.[0] ?? "") + word;
    const value = quoted ?? bare;
    if ([name, value.split("=", 1)[0] ?? ""].some((one) => HARMLESS_NAME.test(one)) || NO_VALUE.test(value)) return [];
    const span = groupSpan(match, quoted === undefined ? 3 : 2);
    const connects = /^p/i.test(word) && match[0][word.length] === "=" && CONNECTION_STRING.test(before);
    // In source code the same words are keyword arguments, which commas part and variables fill.
    if (connects && !before.endsWith(", ")) {
      // ODBC quotes a password with braces.
      const host = CONNECTION_HOST.exec(before)?.[1] ?? "unknown.host";
      return [
        { ...span, label: "connection string", ...judgePassword(value.replace(/^\{([^{}]*\d[^{}]*)\}$/, "$1"), host) },
      ];
    }
    if (/^[?&;]sig$/.test(word))
      return [{ ...span, ...judgeSignature(value, before, text.slice(span.end, span.end + 240)) }];
    if (isSecretName(name) || /pw$/i.test(name)) return [{ ...span, ...judgeNamed(name, value) }];
    if (!looksRandom(value)) return [];
    const isKey = /_key$/i.test(name) ? SERVICE_KEY.test(name) : /^[_."]/.test(word) && !/key$/i.test(word);
    if (isKey) return [{ ...span, ...judgeNamed(name, value) }];
    return /^[?&;]/.test(word) ? [{ ...span, label: "secret", confidence: "possible" }] : [];
  });
}

export function pairedSecrets(text: string): Secret[] {
  if (!PAIR_SIGN.test(text)) return [];
  return PAIRS.flatMap((pattern) => allMatches(pattern, text))
    .filter(([, name = "", value = ""]) => isSecretName(name) && !NO_VALUE.test(value))
    .map((match) => ({ ...groupSpan(match, 2), ...judgeNamed(match[1] ?? "", match[2] ?? "") }));
}

/** Values that their place gives away. */
export function placedSecrets(text: string): Secret[] {
  if (!PLACES.test(text)) return [];
  return allMatches(BY_POSITION, text).map((match) => ({ ...groupSpan(match, 1), ...judgeNamed("", match[1] ?? "") }));
}

export const hasTellingShape = (value: string): boolean =>
  value.length >= 40 && TELLING_NAMES.some((kind) => kind.value.test(value));

export function judgeNamed(name: string, value: string): Pick<Secret, "label" | "confidence"> {
  const real = value.length <= 4096 && !isPlaceholder(value) && !EMULATOR_KEY.test(value);
  const telling = real && TELLING_NAMES.find((kind) => kind.name.test(name) && kind.value.test(value));
  if (telling) return { label: telling.label, confidence: "certain" };
  const isPassword = /(?:pass(?:word|wd|phrase)?|pwd?)$/i.test(name);
  const looksSecret = looksRandom(value) || (isPassword && (looksGenerated(value) || meetsPasswordRules(value)));
  const likely =
    real && looksSecret && !REFERENCE.test(value) && !/sig(?:nature)?$/i.test(name) && !PUBLIC_NAME.test(name);
  return { label: "secret", confidence: likely ? "likely" : "possible" };
}

/** What a person makes up for a form that wants a capital, a digit and a sign. Code has dots, brackets and spaces. */
const meetsPasswordRules = (value: string): boolean =>
  /^[^\s.([{]{10,64}$/.test(value) &&
  [/[a-z]/, /[A-Z]/, /\d/, /[!#$%&*+?@^-]/].every((kind) => kind.test(value)) &&
  !isStockPassword(value);

function judgeSignature(value: string, before: string, after: string): Pick<Secret, "label" | "confidence"> {
  const link = `${before.split(/\s/).at(-1)}${after.split(/\s/)[0]}`;
  const isWide = value.length >= 16 && !isPlaceholder(value) && WIDE_SIGNATURE.test(link);
  return { label: "shared access signature", confidence: isWide ? "likely" : "possible" };
}
