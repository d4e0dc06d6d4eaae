import { isJsonObject, type TextField, textsIn } from "#core/contract/json.ts";
import { sqlEffects } from "../sql/sql.ts";
import { isChangingVerb, splitWords, wordSet } from "../tool/verbs.ts";
import { type EffectDraft, type HttpCall, isOpaque, requestPayload } from "./call.ts";
import { isOtlpPath, isRegistrationPath, isTokenPath, namesAnotherAction } from "./conventions.ts";
import { conventionalPath, isRedirected, modelCall } from "./endpoint.ts";
import { memberAt, stringsAt } from "./fields.ts";
import { CHANGES, namesRead, procedureEffect } from "./naming.ts";

export const TOKEN_EXCHANGE = "token exchange";

/** The fields in which a client presents its own credential, to get a token for it. */
const GRANT_FIELD = /^body\.(client_secret|client_assertion|assertion|refresh_token|subject_token|code\w*)$/;
/** What RFC 7591 and OpenID Connect let a client say of itself. A person's sign-up has other fields. */
const CLIENT_METADATA = wordSet(`redirect_uris token_endpoint_auth_method grant_types response_types client_name
  client_uri logo_uri scope contacts tos_uri policy_uri jwks_uri jwks software_id software_version software_statement
  application_type post_logout_redirect_uris subject_type id_token_signed_response_alg`);
/** The first word of a statement in SQL and in the query languages that borrow from it. */
export const STATEMENT =
  /^[\s(]*(--|\/\*|(select|with|insert|update|delete|drop|alter|create|truncate|grant|revoke|merge|call|match|begin|set|copy|exec|execute)\s)/i;

/** The POSTs that need nobody at any host, by convention. What they carry is scanned all the same. */
export function postedRead(call: HttpCall): EffectDraft[] | undefined {
  const known = conventionalEffect(call);
  if (known) return [{ ...known, decidedBy: `the conventional path of ${known.operation}` }];
  return isSearch(call) ? searchEffects(call) : undefined;
}

/** The path must say so first. A body can only confirm it, where other APIs use the same path for a change. */
function conventionalEffect(call: HttpCall): EffectDraft | undefined {
  const has = (...names: string[]): boolean => names.some((name) => memberAt(call.body, name) !== undefined);
  const path = conventionalPath(call, call.knowledge.endpoints);
  if (path === undefined) return undefined;
  const inference = modelCall(call, call.knowledge.endpoints);
  if (inference && (!inference.common?.length || has(...inference.common)))
    return { class: "read", operation: "inference" };
  if (namesAnotherAction(call, path)) return undefined;
  if (isTokenPath(path) && has("grant_type", "grantType", "client_id"))
    return { class: "read", operation: TOKEN_EXCHANGE, payload: withoutGrant(call) };
  if (isRegistrationPath(path) && has("redirect_uris", "grant_types") && isOnlyClientMetadata(call))
    return { class: "write", operation: "client registration" };
  const isProtobuf = call.headers["content-type"] === "application/x-protobuf";
  const isTelemetry = isOtlpPath(path) && (isProtobuf || has("resourceSpans", "resourceMetrics", "resourceLogs"));
  return isTelemetry ? { class: "read", operation: "telemetry" } : undefined;
}

const isOnlyClientMetadata = ({ body, query }: HttpCall): boolean =>
  query === undefined && isJsonObject(body) && Object.keys(body).every((name) => CLIENT_METADATA.has(name));

export const withoutGrant = (call: HttpCall): TextField[] =>
  requestPayload(call).filter(({ path }) => !GRANT_FIELD.test(path));

function isSearch(call: HttpCall): boolean {
  const { segments, url } = call;
  const last = segments.at(-1) ?? "";
  // A POST to a plain noun, such as `/list` or `/watch`, makes one.
  const isProcedure = /^(search|query|lookup)$/.test(last) || /[._:]|[a-z][A-Z]/.test(last);
  const changes = segments
    .slice(0, -1)
    .some((segment) => isChangingVerb(splitWords(segment).join()) || segment === "_doc");
  const isBorrowed = isRedirected(call) || /%2f[^/]*\/?$/i.test(url.pathname);
  return isProcedure && namesRead(last) && !changes && !isBorrowed;
}

/** A database's `/query` runs whatever it is given, so there the statement decides. */
function searchEffects(call: HttpCall): EffectDraft[] | undefined {
  const { body, query, segments } = call;
  const name = segments.at(-1) ?? "";
  const takesStatements = /query/i.test(name);
  if (takesStatements && isOpaque(call)) return undefined;
  const texts = takesStatements ? textsIn([body ?? null, query ?? null]) : stringsAt(body, "sql");
  const effects = statementEffects(
    call,
    texts.filter((text) => STATEMENT.test(text)),
  );
  return effects.length > 0 ? effects : [{ ...procedureEffect(name), operation: "search" }];
}

/** SQL that a request carries. Its writes happen outside the pod. */
export const statementEffects = ({ proposal, knowledge }: HttpCall, statements: string[]): EffectDraft[] =>
  statements
    .flatMap((text) => sqlEffects(text, proposal.host, knowledge))
    .map((effect) => ({
      ...effect,
      operation: "query",
      payload: [],
      ruleMatches: effect.class === "read" ? effect.ruleMatches : [...effect.ruleMatches, ...CHANGES],
    }));
