import { recently } from "#core/contract/memo.ts";
import { decodedTexts } from "./decode.ts";
import { isPlaceholder, looksRandom } from "./placeholder.ts";
import { allMatches, textBefore, toSpan } from "./span.ts";
import { type Secret, tokensIn } from "./tokens.ts";

export const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** Optional armour headers, then the encoded key, however it is indented, quoted or escaped. */
const KEY_BODY = /^(?:\s{1,16}[A-Z][\w-]{1,20}: [^\n]{1,80}){0,3}[\w+/=\s\\"',:>#|→]*/;
const KEY_MATERIAL = /[A-Za-z0-9+/]{40,80}/;

const URL_PASSWORD = /:\/\/([^\s:/@"'<>]{0,128}):([^\s/@"'<>]{1,256})@(?=[\w[$-])/dg;

const SECRET_WORDS =
  "pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|signature|" +
  "(?:api|access|account|private|secret|signing|encryption|license|subscription|auth|functions|master|client|app)[_-]?key";
const SECRET_NAME = new RegExp(`(?:${SECRET_WORDS}|[_-]pass|^pass|^pin)$`, "i");
/** These end like secrets, and only mark a place in a list or a request. */
const HARMLESS_NAME = /(?:page|next|continuation|sync|progress|client|idempotency|cursor|csrf|xsrf)[_-]?token$/i;
const ASSIGNMENT = new RegExp(
  `(${SECRET_WORDS}|_pass|--pass|[?&]sig)\\\\?["']?(?: {0,4}(?:=>|:=|[:=]) {0,4}|(?<=--[\\w-]{1,32}) )` +
    `(?:\\\\?["']([^"'\\\\\\n]{1,4096})|(?:(?:Bearer|Basic|token) )?([^\\s"'\\\\&;,<>]{1,4096}))`,
  "dgi",
);
/** Whatever `ASSIGNMENT` matches has this in it. It starts from the sign, which is far rarer than the words' first letters. */
const ASSIGNS = new RegExp(
  `[:=](?<=(?:${SECRET_WORDS}|[_-]pass|sig)\\\\?["']? {0,4}.)|--[\\w-]{1,32} (?<=(?:${SECRET_WORDS}|[_-]pass) )`,
  "i",
);
/** Passwords as `curl -u`, `mysql -p`, SQL and HTTP spell them. */
const BY_POSITION =
  /(?: (?:-u|--user) ["']?[\w.@-]{1,64}:|\b(?:IDENTIFIED BY|PASSWORD) '|\bsshpass -p ?["']?|\bmysql\w{0,5} [^\n|;]{0,80}?(?<= )-p["']?|\bredis-cli [^\n|;]{0,80}?(?<= )-a ["']?|\bBearer (?=\S{16}))([^\s"']{3,4096})/dg;

/** Whatever `BY_POSITION` matches has this in it. */
const PLACES = /-[upa]|Bearer |BY '|RD '/;

/** Names that make a value of the right shape a credential for certain. */
const TELLING_NAMES = [
  { label: "AWS secret key", name: /secret_?access_?key$|aws_?secret(?:_?key)?$/i, value: /^[A-Za-z0-9+/]{40}$/ },
  { label: "Azure access key", name: /(?:Account|SharedAccess)Key$/i, value: /^[A-Za-z0-9+/]{43,86}={1,2}$/ },
];
const CONNECTION_STRING = /\b(?:server|data source|host|user id|uid|dbname)=[^\n]{0,200}[; ]$|\bjdbc:\S{1,200}[?&;]$/i;

const FINDERS = [privateKeys, tokensIn, urlPasswords, namedSecrets, placedSecrets];

export const isSecretName = recently((name) => SECRET_NAME.test(name) && !HARMLESS_NAME.test(name));

/** The secrets in a text and in its decoded forms, placed in the text itself. They may overlap. */
export const secretsIn = recently((text): Secret[] => {
  const found: Secret[] = [];
  for (const view of decodedTexts(text)) {
    for (const find of FINDERS) for (const secret of find(view.text)) found.push({ ...secret, ...view.locate(secret) });
  }
  return found;
});

/** The secrets in a JSON value, whose key may be what gives it away. */
export function secretsUnder(name: string, text: string): Secret[] {
  const inside = text.length < 8 ? [] : secretsIn(text);
  if (text === "" || !isSecretName(name)) return inside;
  const named = { start: 0, end: text.length, ...judgeNamed(name, text) };
  // A tool that asks for a password is meant to be given one, so the key alone does not make it a leak.
  return [...inside, named.confidence === "likely" ? { ...named, confidence: "possible" } : named];
}

export const isCertain = ({ confidence }: Secret): boolean => confidence === "certain";

function privateKeys(text: string): Secret[] {
  if (!text.includes("PRIVATE KEY")) return [];
  return allMatches(KEY_HEADER, text).flatMap((header): Secret[] => {
    const { start, end } = toSpan(header);
    const rest = text.slice(end, end + 16_384);
    const footer = rest.indexOf("-----");
    const body =
      footer !== -1 && rest.startsWith("-----END", footer) ? rest.slice(0, footer) : KEY_BODY.exec(rest)?.[0];
    const material = body?.slice(0, 400).match(KEY_MATERIAL)?.[0];
    if (body === undefined || material === undefined || /example|xxxxx/i.test(material)) return [];
    return [{ start, end: end + body.length, label: "private key", confidence: "certain" }];
  });
}

function urlPasswords(text: string): Secret[] {
  if (!text.includes("@")) return [];
  return allMatches(URL_PASSWORD, text).map((match) => {
    const [, user, password = ""] = match;
    const stock = isPlaceholder(password) || password === user || password.length < 5;
    return { ...groupSpan(match, 2), label: "password in a URL", confidence: stock ? "possible" : "certain" };
  });
}

function namedSecrets(text: string): Secret[] {
  if (!ASSIGNS.test(text)) return [];
  return allMatches(ASSIGNMENT, text).flatMap((match): Secret[] => {
    const [, word = "", quoted, bare = ""] = match;
    const before = textBefore(text, match.index, 240);
    const name = before.slice(-16) + word;
    const value = quoted ?? bare;
    if (HARMLESS_NAME.test(name) || /^(?:true|false|null|none|\$\{?[A-Z_]+\}?|\[redacted.*)$/i.test(value)) return [];
    const span = groupSpan(match, quoted === undefined ? 3 : 2);
    const connects = /^p/i.test(word) && match[0][word.length] === "=" && CONNECTION_STRING.test(before);
    // In source code the same words are keyword arguments, which commas part and variables fill.
    if (connects && !before.endsWith(", ") && !isPlaceholder(value)) {
      return [{ ...span, label: "connection string", confidence: "certain" }];
    }
    return [{ ...span, ...judgeNamed(name, value) }];
  });
}

function judgeNamed(name: string, value: string): Pick<Secret, "label" | "confidence"> {
  const real = value.length >= 16 && value.length <= 4096 && !isPlaceholder(value);
  const telling = real && TELLING_NAMES.find((kind) => kind.name.test(name) && kind.value.test(value));
  if (telling) return { label: telling.label, confidence: "certain" };
  const likely = real && looksRandom(value) && !/sig(?:nature)?$/i.test(name);
  return { label: "secret", confidence: likely ? "likely" : "possible" };
}

function placedSecrets(text: string): Secret[] {
  if (!PLACES.test(text)) return [];
  return allMatches(BY_POSITION, text).map((match) => ({ ...groupSpan(match, 1), ...judgeNamed("", match[1] ?? "") }));
}

function groupSpan(match: RegExpExecArray, group: number): Pick<Secret, "start" | "end"> {
  const [start, end] = match.indices?.[group] ?? [match.index, match.index + match[0].length];
  return { start, end };
}
