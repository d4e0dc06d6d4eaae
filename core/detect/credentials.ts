import { recently } from "#core/contract/memo.ts";
import { decodedTexts } from "./decode.ts";
import type { Formats } from "./formats.ts";
import {
  hasTellingShape,
  isSecretName,
  judgeNamed,
  mayNameSecret,
  namedSecrets,
  pairedSecrets,
  placedSecrets,
} from "./named-secrets.ts";
import { loginPasswords } from "./passwords.ts";
import { privateKeys } from "./private-keys.ts";
import { isCertain, type Secret } from "./secret.ts";
import { hasSign, SIGN } from "./signs.ts";
import { joinOverlaps } from "./span.ts";
import { tokensIn } from "./tokens.ts";
import { nameIn } from "./walk.ts";

export { isCertain };

type Finder = (text: string) => Secret[];

const FINDERS: Finder[] = [privateKeys, tokensIn, loginPasswords, namedSecrets, pairedSecrets, placedSecrets];

const foundRecently = recently((text) => withoutPublicKeys(findDecoded(text, FINDERS)));

/** Where nothing is encoded or named, only a token is left to find: a private key is encoded, and a login has a colon. */
function builtInSecrets(text: string): Secret[] {
  if (hasSign(text, SIGN.encoding) || mayNameSecret(text)) return foundRecently(text);
  return hasSign(text, SIGN.longWord) ? tokensIn(text) : [];
}

/**
 * The secrets in a text and in its decoded forms, placed in the text itself. They may overlap. `taught` are the
 * formats that policies add. They are looked for apart, so that none can hide a built-in one.
 */
export function secretsIn(text: string, taught?: Formats): Secret[] {
  if (!taught) return builtInSecrets(text);
  const added = findDecoded(text, [(view) => tokensIn(view, taught)]);
  return added.length === 0 ? builtInSecrets(text) : withoutPublicKeys([...builtInSecrets(text), ...added]);
}

/** The secrets in a JSON value, whose key may be what gives it away. */
export function secretsUnder(name: string, text: string, taught?: Formats): Secret[] {
  const inside = text.length < 8 ? [] : secretsIn(text, taught);
  if (text === "" || name === "" || !isSecretName(name)) return inside;
  const named = { start: 0, end: text.length, ...judgeNamed(name, text) };
  // A tool that asks for a password is meant to be given one, so the key alone does not make it a leak.
  return [...inside, named.confidence === "likely" ? { ...named, confidence: "possible" } : named];
}

/** As `secretsUnder`, for a caller with no use for what is only `possible`. It seldom needs to read the name. */
export const evidentSecretsUnder = (name: string, text: string, taught?: Formats): Secret[] =>
  secretsUnder(hasTellingShape(text) ? nameIn(name) : "", text, taught);

function findDecoded(text: string, finders: Finder[]): Secret[] {
  const found: Secret[] = [];
  for (const view of decodedTexts(text)) {
    for (const find of finders) for (const secret of find(view.text)) found.push({ ...secret, ...view.locate(secret) });
  }
  return found;
}

/** A key that is known to be harmless is no secret for being called `apiKey`. */
function withoutPublicKeys(secrets: Secret[]): Secret[] {
  const harmless = joinOverlaps(secrets.filter(({ confidence, format }) => confidence === "weak" && format));
  if (harmless.length === 0) return secrets;
  const starts = new Set(harmless.map(({ start }) => start));
  return secrets.filter(({ confidence, format, start }) => confidence !== "likely" || format || !starts.has(start));
}
