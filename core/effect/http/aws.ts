import { isJsonObject, type JsonObject, textFields } from "#core/contract/json.ts";
import { awsAction } from "./aws-action.ts";
import { type EffectDraft, type HttpCall, isOpaque, possibleMethods, requestPayload } from "./call.ts";
import { conventionalPath } from "./endpoint.ts";
import { memberAt, stringsAt } from "./fields.ts";
import { restEffects } from "./rest.ts";
import { HTTP_RULES } from "./rules.ts";

const AWS_HOST = /\.(amazonaws\.(com(\.cn)?|eu)|api\.aws|api\.amazonwebservices\.(com\.cn|eu))$/;
/** Services in which a customer's own code or bucket answers, so that an action's name proves nothing. */
const NOT_RPC = /^(s3|execute-api|lambda|es|aoss|appsync|elb|compute(-1)?)$/;
/** The labels that may come before a service's name in its host. */
const HOST_PREFIX = /^(api|fips|vpce-.*)$/;
const OPERATION_PATH = /^\/service\/\w+\/operation\/(\w+)$/;
/** Some REST services, such as Lake Formation, give each action a path of its own name. */
const ACTION_PATH = /^\/((?:[A-Z][a-z]+){2}\w*)$/;
const CLIENT_TOKEN = /^(Client(Request)?|Idempotency)Token$/i;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const RESOURCE_FIELD = /^[\w.]{0,60}(Name|Ids?|Identifier|Arn|Url)(\.\d+|\[\d+\])?$/;

/** The service that a request is for: by its host at AWS, and by its signature's scope at a compatible server. */
export function awsService(host: string, headers: Record<string, string>): string | undefined {
  const signed = /^AWS4-\S{1,40} Credential=[^,]{0,300}\/([\w-]+)\/aws4_request/.exec(headers.authorization ?? "")?.[1];
  if (!AWS_HOST.test(host)) return signed;
  const labels = host
    .replace(/\bs3-[\w-]+/, "s3")
    .replace("-fips.", ".")
    .split(".");
  return labels.find((label) => NOT_RPC.test(label)) ?? signed ?? labels.find((label) => !HOST_PREFIX.test(label));
}

/** Global, regional, FIPS, dual-stack or a VPC endpoint. A bucket can have the same name, but has `s3` after it. */
export const isStsHost = (host: string): boolean =>
  AWS_HOST.test(host) &&
  /^(vpce-[\w-]+\.)?sts(-fips)?(\.(?!s3)[a-z]+(-[a-z]+)+-\d+(\.vpce)?)?$/.test(host.replace(AWS_HOST, ""));

/** SDKs draw a new idempotency token for each call, so a repeated call would never match its approval. */
export function withoutClientToken(args: JsonObject): JsonObject {
  const lasting = (fields: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(fields).filter(([name, value]) => !(CLIENT_TOKEN.test(name) && UUID.test(String(value)))),
    );
  return isJsonObject(args.body) ? { ...args, body: lasting(args.body) } : args;
}

/** The services that name an action in a header or a field. The others, such as S3, are read as any REST API. */
export function awsEffects(call: HttpCall): EffectDraft[] | undefined {
  const { headers, query, arguments: args, method, path, proposal } = call;
  const service = awsService(proposal.host, headers);
  if (!service || NOT_RPC.test(service) || !/^(GET|POST)$/.test(method)) return undefined;
  const target = headers["content-type"]?.startsWith("application/x-amz-json") ? headers["x-amz-target"] : undefined;
  const named = AWS_HOST.test(proposal.host) && method === "POST" ? ACTION_PATH.exec(path) : null;
  const actions = new Set([
    ...(target?.split(".").slice(-1) ?? []),
    ...((named ?? OPERATION_PATH.exec(path))?.slice(1) ?? []),
    ...stringsAt(query, "Action"),
    ...(args.encoding === "form" ? stringsAt(args.body, "Action") : []),
  ]);
  const drafts = [...actions].map((action) => actionEffect(call, service, action));
  // On any other path the service routes by the path, and ignores an action that claims to be a read.
  const isRouted =
    OPERATION_PATH.test(path) ||
    (path === "/" && target !== undefined) ||
    ((path === "/" || named) && !hidesFields(call));
  const isSure =
    isRouted && possibleMethods(call).length === 1 && conventionalPath(call, call.knowledge.endpoints) !== undefined;
  if (drafts.length === 0) return undefined;
  const gated = drafts.filter(
    ({ class: effectClass, ruleMatches }) => effectClass === "unknown" || ruleMatches?.length,
  );
  const isChange = gated.some((draft) => draft.class !== "read" && draft.class !== "unknown");
  return isSure || isChange ? drafts : [...gated, ...restEffects(call)];
}

const hidesFields = (call: HttpCall): boolean => isOpaque(call) || typeof call.body === "string";

function actionEffect(call: HttpCall, service: string, action: string): EffectDraft {
  const fields = [...textFields(call.body ?? null), ...textFields(call.query ?? null)];
  const resources = fields.filter(({ path }) => RESOURCE_FIELD.test(path)).map(({ text }) => text);
  const operation = `${service}:${action}`;
  const draft: EffectDraft = {
    ...awsAction(service, action, call.knowledge.packs),
    operation,
    target: [call.url.host, ...(resources.length > 0 ? resources.sort() : [action])].join("/"),
    summary: `${operation} ${resources.join(", ")}`.trim(),
  };
  if (draft.class !== "read") return draft;
  if (memberAt(call.body, "WithDecryption")) return { ...draft, ruleMatches: [{ rule: HTTP_RULES.secretRead }] };
  if (action !== "AssumeRoleWithWebIdentity") return draft;
  return { ...draft, payload: requestPayload(call).filter(({ path }) => !path.endsWith(".WebIdentityToken")) };
}
