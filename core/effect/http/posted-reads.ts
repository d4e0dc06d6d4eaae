import { type TextField, textFields } from "#core/contract/json.ts";
import { sqlEffects } from "../sql/sql.ts";
import { isChangingVerb, splitWords } from "../tool/verbs.ts";
import { type EffectDraft, type HttpCall, isOpaque, requestPayload } from "./call.ts";
import { isOtlpPath, isTokenPath, namesAnotherAction } from "./conventions.ts";
import { conventionalPath, modelCall } from "./endpoint.ts";
import { memberAt, stringsAt } from "./fields.ts";
import { CHANGES, namesRead } from "./naming.ts";

const TOKEN_EXCHANGE = "token exchange";

/** POSTs that change nothing, and that their host and path alone identify. */
const KNOWN_PLACES: { operation: string; place: RegExp }[] = [
  {
    operation: "model account",
    place: /^(daily-)?cloudcode-pa\.googleapis\.com\/v1internal:(loadCodeAssist|onboardUser|recordCodeAssistMetrics)$/,
  },
  { operation: "package audit", place: /\/-\/npm\/v1\/security\/(audits(\/quick)?|advisories\/bulk)$/ },
  { operation: "package audit", place: /^api\.osv\.dev\/v1\/query(batch)?$/ },
  { operation: "telemetry", place: /\/api\/\d+\/envelope$|\/api\/public\/ingestion$|\/api\/v2\/spans$/ },
  { operation: "telemetry", place: /^api\.smith\.langchain\.com\/runs\/(batch|multipart)$/ },
  { operation: "telemetry", place: /^api\.openai\.com\/v1\/traces\/ingest$|^[\w.]+\.posthog\.com\/(batch|e)$/ },
  { operation: "large file look-up", place: /\/info\/lfs\/(objects\/batch|locks\/verify)$/ },
];

/** The fields in which a client presents its own credential, to get a token for it. */
const GRANT_FIELD = /^body\.(client_secret|client_assertion|assertion|refresh_token|subject_token|code\w*)$/;
/** The first word of a statement in SQL and in the query languages that borrow from it. */
const STATEMENT =
  /^[\s(]*(--|\/\*|(select|with|insert|update|delete|drop|alter|create|truncate|grant|revoke|merge|call|match|begin|set|copy)\s)/i;

/** The reads that use POST. What they carry is scanned all the same. */
export function postedRead(call: HttpCall): EffectDraft[] | undefined {
  const operation = knownOperation(call);
  if (!operation) return isSearch(call) ? searchEffects(call) : undefined;
  return [{ class: "read", operation, payload: operation === TOKEN_EXCHANGE ? withoutGrant(call) : [] }];
}

/** The path must say so first. A body can only confirm it, where other APIs use the same path for a change. */
function knownOperation(call: HttpCall): string | undefined {
  const has = (...names: string[]): boolean => names.some((name) => memberAt(call.body, name) !== undefined);
  const path = conventionalPath(call, call.knowledge.endpoints);
  if (path === undefined) return undefined;
  const inference = modelCall(call, call.knowledge.endpoints);
  if (inference && (!inference.common?.length || has(...inference.common))) return "inference";
  const known = KNOWN_PLACES.find(({ place }) => place.test(call.proposal.host + path));
  if (known || namesAnotherAction(call, path)) return known?.operation;
  if (isTokenPath(path) && has("grant_type", "grantType", "client_id")) return TOKEN_EXCHANGE;
  const isProtobuf = call.headers["content-type"] === "application/x-protobuf";
  if (isOtlpPath(path) && (isProtobuf || has("resourceSpans", "resourceMetrics", "resourceLogs"))) return "telemetry";
  return undefined;
}

const withoutGrant = (call: HttpCall): TextField[] =>
  requestPayload(call).filter(({ path }) => !GRANT_FIELD.test(path));

function isSearch({ segments }: HttpCall): boolean {
  const last = segments.at(-1) ?? "";
  // A POST to a plain noun, such as `/list` or `/watch`, makes one.
  const isProcedure = /^(search|query|lookup)$/.test(last) || /[._:]|[a-z][A-Z]/.test(last);
  const changes = segments
    .slice(0, -1)
    .some((segment) => isChangingVerb(splitWords(segment).join()) || segment === "_doc");
  return isProcedure && namesRead(last) && !changes;
}

/** A database's `/query` runs whatever it is given, so there the statement decides. */
function searchEffects(call: HttpCall): EffectDraft[] | undefined {
  const { body, query, segments, proposal } = call;
  const takesStatements = /query/i.test(segments.at(-1) ?? "");
  if (takesStatements && isOpaque(call)) return undefined;
  const texts = takesStatements
    ? textFields([body ?? null, query ?? null]).map(({ text }) => text)
    : stringsAt(body, "sql");
  const effects = texts
    .filter((text) => STATEMENT.test(text))
    .flatMap((text) => sqlEffects(text, proposal.host, call.knowledge));
  if (effects.length === 0) return [{ class: "read", operation: "search" }];
  return effects.map((effect) => ({
    ...effect,
    operation: "query",
    payload: [],
    ruleMatches: effect.class === "read" ? effect.ruleMatches : [...effect.ruleMatches, ...CHANGES],
  }));
}
