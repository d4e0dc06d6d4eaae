import { type TextField, textFields } from "#core/contract/json.ts";
import { sqlEffects } from "../sql/sql.ts";
import { isChangingVerb, splitWords } from "../tool/verbs.ts";
import { type Act, type HttpCall, isOpaque, payloadOf } from "./call.ts";
import { memberOf, stringsAt } from "./fields.ts";
import { CHANGES, namesRead } from "./naming.ts";

/** A kind of POST that changes nothing. `place` is the host and the path. */
interface PostedRead {
  operation: string;
  place: RegExp;
  /** Where other APIs use the same path for a change, what the request must also have. */
  shape?: (call: HttpCall) => boolean;
}

const has =
  (...names: string[]) =>
  ({ body }: HttpCall): boolean =>
    names.some((name) => memberOf(body, name) !== undefined);

const isOtlp = (call: HttpCall): boolean =>
  has("resourceSpans", "resourceMetrics", "resourceLogs")(call) ||
  call.headers["content-type"] === "application/x-protobuf";

const TOKEN_EXCHANGE = "token exchange";

const POSTED_READS: PostedRead[] = [
  { operation: "inference", place: /\/(chat\/completions|v1\/(completions|embeddings|moderations)|v\d\/rerank)$/ },
  { operation: "inference", place: /\/v1\/audio\/(transcriptions|translations|speech)$/ },
  {
    operation: "inference",
    place: /\/(messages(\/count_tokens)?|responses|embeddings|api\/(chat|generate|embed|show))$/,
    shape: has("model"),
  },
  {
    operation: "inference",
    place: /:((stream)?(generateContent|rawPredict)|predict|countTokens|embedContent|batchEmbedContents)$/i,
  },
  { operation: "inference", place: /^bedrock-runtime\.[\w-]+\.amazonaws\.com\/model\/.*\/(invoke|converse)[a-z-]*$/ },
  { operation: TOKEN_EXCHANGE, place: /\/(access_)?token$/, shape: has("grant_type", "grantType", "client_id") },
  { operation: "package audit", place: /\/-\/npm\/v1\/security\/(audits(\/quick)?|advisories\/bulk)$/ },
  { operation: "package audit", place: /^api\.osv\.dev\/v1\/query(batch)?$/ },
  { operation: "telemetry", place: /\/v1\/(traces|metrics|logs)$/, shape: isOtlp },
  { operation: "telemetry", place: /\/api\/\d+\/envelope\/?$|\/api\/public\/ingestion$|\/api\/v2\/spans$/ },
  { operation: "telemetry", place: /^api\.smith\.langchain\.com\/runs\/(batch|multipart)$/ },
  { operation: "telemetry", place: /^api\.openai\.com\/v1\/traces\/ingest$|^[\w.]+\.posthog\.com\/(batch|e)\/?$/ },
  { operation: "large file look-up", place: /\/info\/lfs\/(objects\/batch|locks\/verify)$/ },
];

/** The fields in which a client presents its own credential, to get a token for it. */
const GRANT_FIELD = /^body\.(client_secret|client_assertion|assertion|refresh_token|subject_token|code\w*)$/;
/** The first word of a statement in SQL and in the query languages that borrow from it. */
const STATEMENT =
  /^[\s(]*(--|\/\*|(select|with|insert|update|delete|drop|alter|create|truncate|grant|revoke|merge|call|match|begin|set|copy)\s)/i;

/** The reads that use POST. What they carry is scanned all the same. */
export function postedRead(call: HttpCall): Act[] | undefined {
  const place = call.proposal.host + call.path;
  const known = POSTED_READS.find((read) => read.place.test(place) && (read.shape?.(call) ?? true));
  if (!known) return isSearch(call) ? searchActs(call) : undefined;
  const { operation } = known;
  return [{ class: "read", operation, payload: operation === TOKEN_EXCHANGE ? withoutGrant(call) : [] }];
}

const withoutGrant = (call: HttpCall): TextField[] => payloadOf(call).filter(({ path }) => !GRANT_FIELD.test(path));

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
function searchActs(call: HttpCall): Act[] | undefined {
  const { body, query, segments, proposal } = call;
  const takesStatements = /query/i.test(segments.at(-1) ?? "");
  if (takesStatements && isOpaque(call)) return undefined;
  const texts = takesStatements
    ? textFields([body ?? null, query ?? null]).map(({ text }) => text)
    : stringsAt(body, "sql");
  const effects = texts.filter((text) => STATEMENT.test(text)).flatMap((text) => sqlEffects(text, proposal.host));
  if (effects.length === 0) return [{ class: "read", operation: "search" }];
  return effects.map((effect) => ({
    ...effect,
    operation: "query",
    payload: [],
    ruleMatches: effect.class === "read" ? effect.ruleMatches : [...effect.ruleMatches, ...CHANGES],
  }));
}
