import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { isPlaceholder } from "./placeholder.ts";
import { type Judgement, weak } from "./secret.ts";

const YEAR_SECONDS = 365 * 24 * 3600;
/** The claims that say who holds a token, who issued it, when, or what for. A library's example has none. */
const AUTHORITY = /^(?:sub|iss|aud|exp|iat|nbf|jti|a|u)$|id$|user|name|mail|role|scope|perm|access|admin|key|token/i;
const PARAMETER = /[?&;][\w-]{1,32}=$/;

/** Reads a JSON web token's claims to see what it is good for. Absent for the one that nearly every manual shows. */
export function judgeWebToken(token: string, before: string): Judgement | undefined {
  const claims = claimsOf(token);
  const signature = token.split(".")[2] ?? "";
  if (claims.sub === "1234567890" || isPlaceholder(signature)) return undefined;
  if (claims.role === "anon" || claims.iss === "supabase-demo") return weak("public by design");
  if (typeof claims.exp === "number" && claims.exp < Date.now() / 1000 - YEAR_SECONDS) return weak("long expired");
  if (PARAMETER.test(before) && !isWorkloadIdentity(claims)) return weak("part of a signed link");
  const names = Object.keys(claims);
  if (names.length > 0 && !names.some((name) => AUTHORITY.test(name))) return weak("claiming nothing");
  return { confidence: "certain", selfMade: true };
}

/** A signed link's token is good for that link alone. These are good for much more, wherever they stand. */
const isWorkloadIdentity = (claims: JsonObject): boolean =>
  claims.role === "service_role" || String(claims.sub).startsWith("system:serviceaccount:");

function claimsOf(token: string): JsonObject {
  try {
    const claims = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as Json;
    if (!isJsonObject(claims)) return {};
    return typeof claims.sub === "object" ? { ...claims, sub: "" } : claims;
  } catch {
    return {};
  }
}
