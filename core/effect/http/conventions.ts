import { recently } from "#core/contract/memo.ts";
import { clearVerbs, isChangingVerb, splitWords, wordSet } from "../tool/verbs.ts";
import { gitService } from "./git.ts";
import { isApiServer, isKubernetesPath } from "./kubernetes-path.ts";

// The paths at which a protocol is recognised with no declaration. Each `path` here is decoded, and has no empty segment
// and no slash at its end.

type Head = { url: URL; headers: Record<string, string> };

/** Segments that say where an API is mounted, and nothing of what it does. */
const NEUTRAL =
  /^(api|apis|rest|public|beta|functions|wp-json|gateway|proxy|v\d{1,2}([a-z]{1,8}\d?)?|v?\d\d?\.\d|20\d\d-\d\d)$/i;
/** A number, a UUID, a token or the like, as against a name such as `s3` or `context7`. */
const ID = /^\d+$|[_:-]\d+$|^(\D*\d){4}|^(?=.*\d).{20}|^[a-z]{2,5}_(?=.*\d)|:/i;
const WEBHOOK = /^((incoming-?)?(web)?hooks?(b2)?|triggers?|callbacks?)$/i;

const MCP_SEGMENT = /^(_?mcp[\w.-]*|sse)$/i;
const MCP_SUFFIX = /^(mcp|sse)$/i;
/** What follows one of these is a server's name, even where it looks like an id. */
const SERVER_LIST = /^(servers?|@.+)$/i;

export const isMcpPath = recently((path): boolean => {
  const segments = path.split("/").slice(1);
  if (segments.length === 0) return true;
  const start = segments.findIndex((segment) => MCP_SEGMENT.test(segment));
  if (start === -1 || namesChange(segments)) return false;
  const before = segments.slice(0, start);
  if (before.every((segment) => NEUTRAL.test(segment))) return !hasResourceId(segments.slice(start + 1));
  const names = before.filter((_, index) => !SERVER_LIST.test(before[index - 1] ?? ""));
  return MCP_SUFFIX.test(segments.at(-1) ?? "") && isMountPoint(names, 2) && !hasResourceId(segments.slice(start + 1));
});

/** `/mcp/servers/7` is an entry in a gateway's own REST API. `/mcp/servers/7/mcp` is that server. */
function hasResourceId(segments: string[]): boolean {
  const endsInMcp = MCP_SUFFIX.test(segments.at(-1) ?? "");
  return segments.some((segment, index) => {
    const list = segments[index - 1] ?? "";
    return ID.test(segment) && (SERVER_LIST.test(list) ? !endsInMcp : /^[a-z]{2,}s$/i.test(list));
  });
}

/** Whether the segments only say where a service is mounted: a few names, with no id and no change among them. */
function isMountPoint(segments: string[], maxNames: number): boolean {
  const names = segments.filter((segment) => !NEUTRAL.test(segment));
  return (
    names.length <= maxNames &&
    !names.some((name) => ID.test(name)) &&
    !segments.slice(0, -1).some((segment) => WEBHOOK.test(segment)) &&
    !namesChange(names)
  );
}

/** A package may be called `@acme/clear-thought`, but `/delete-all` is an order. */
const namesChange = (segments: string[]): boolean =>
  segments.some(
    (segment, index) =>
      !segments[index - 1]?.startsWith("@") &&
      segment.split(/[:.]/).some((part) => isChangingVerb(splitWords(part.replace(/^mcp/i, ""))[0] ?? "")),
  );

export interface InferenceCall {
  /** Absent where the request holds no conversation, so that nothing need read it. */
  protocol?: "OpenAI" | "Anthropic" | "Gemini" | "Bedrock" | "Ollama";
  /** Whether the answer may propose tool calls. */
  proposes: boolean;
  /** Where other APIs end their paths in the same way: the fields of which a model's request has one. */
  common?: string[];
  /** The path before the call's own name. */
  base: string;
  name: string;
}

const MODEL = ["model"];
const STORED_ANSWER = /\/responses\/resp_[\w-]+$|\/(v1beta1?|locations\/[^/]+)\/interactions\/[\w-]+$/;

const INFERENCE_CALLS: ({ suffix: RegExp } & Partial<Omit<InferenceCall, "base" | "name">>)[] = [
  { suffix: /\/chat\/completions$/, protocol: "OpenAI", proposes: true },
  { suffix: /\/responses(\/resp_[\w-]+)?$/, protocol: "OpenAI", proposes: true, common: ["model", "prompt"] },
  { suffix: /\/responses\/(input_tokens|compact)$|\/conversations\/conv_[\w-]+\/items$/, protocol: "OpenAI" },
  { suffix: /\/conversations$/, protocol: "OpenAI", common: [] },
  { suffix: /\/messages$/, protocol: "Anthropic", proposes: true, common: MODEL },
  { suffix: /\/messages\/count_tokens$/, protocol: "Anthropic" },
  { suffix: /\/publishers\/anthropic\/models\/[^/:]+:(stream)?rawPredict$/i, protocol: "Anthropic", proposes: true },
  { suffix: /:(stream)?generateContent$/i, protocol: "Gemini", proposes: true },
  {
    suffix: /\/interactions$|(?<=\/(v1beta1?|locations\/[^/]+))\/interactions\/[\w-]+$/,
    protocol: "Gemini",
    proposes: true,
    common: ["model", "agent"],
  },
  { suffix: /:countTokens$/i, protocol: "Gemini" },
  { suffix: /:(stream)?rawPredict$/i, proposes: true },
  { suffix: /:(predict|embedContent|batchEmbedContents)$|\/audio\/(transcriptions|translations|speech)$/i },
  { suffix: /(?<=\/v\d)\/(completions|embeddings|moderations|rerank)$/ },
  { suffix: /\/model\/(.{1,2048}\/count-tokens|[\w.]{1,40}\.[\w-]{0,40}(embed|rerank)[\w.:-]{0,60}\/invoke)$/ },
  {
    suffix: /\/model\/.{1,2048}\/(converse(-stream)?|invoke(-with-response-stream)?)$/,
    protocol: "Bedrock",
    proposes: true,
  },
  { suffix: /\/api\/chat$/, protocol: "Ollama", proposes: true, common: MODEL },
  { suffix: /\/api\/(generate|embed|embeddings|show)$/, common: MODEL },
  { suffix: /\/(completions|embeddings|moderations|rerank)$/, common: MODEL },
];

/** The call to a model that a path ends in, wherever it is mounted. */
export function inferenceCall(method: string, path: string): InferenceCall | undefined {
  if (method !== (STORED_ANSWER.test(path) ? "GET" : "POST")) return undefined;
  return callAt(path);
}

const callAt = recently((path): InferenceCall | undefined => {
  for (const { suffix, protocol, proposes = false, common } of INFERENCE_CALLS) {
    const found = suffix.exec(path);
    if (found) return { protocol, proposes, common, base: path.slice(0, found.index), name: found[0] };
  }
  return undefined;
});

const MODEL_WORDS = wordSet(`ai llm llms inference openai azure-openai anthropic claude codex gemini ollama litellm vllm
  openrouter groq grok bedrock compat compatible-mode coding serving-endpoints`);
/** The parts of providers' and gateways' paths that hold an account's or a model's name. */
const MODEL_ADDRESSES = [
  /\/(deployments|engines|tunedModels|publishers)\/[^/]+/g,
  /\/projects\/[^/]+(\/locations\/[^/]+(\/endpoints\/[^/]+)?|(?=\/openai(\/|$)))/,
  /\/accounts\/[^/]+(?=\/ai(\/|$))/,
  /\/models\/[^/]+(\/[^/]+(?=\/v1$))?/,
  /^\/v2\/[^/]+(?=\/openai\/v1$)/,
];
const CLOUDFLARE_GATEWAY = "gateway.ai.cloudflare.com";
const OPENAI_HOST = /^([\w-]+\.)?api\.openai\.com$/;
/** Their `/v1/messages` sends a message to a person. */
const MESSAGING_HOST = /(^|\.)(webexapis\.com|ciscospark\.com|nexmo\.com|vonage\.com|zulipchat\.com|360dialog\.io)\.?$/;

/** In a region, with FIPS, or as a VPC endpoint. A bucket can have the same name, but has `s3` before its region. */
const BEDROCK_RUNTIME =
  /^(vpce-[\w-]+\.)?bedrock-runtime(-fips)?\.[a-z]{2,4}(-[a-z]+)+-\d+\.((vpce\.)?amazonaws\.com(\.cn)?|api\.aws)\.?$/;

export function isInferencePath({ base, name, common }: InferenceCall, { url, headers }: Head): boolean {
  if (name.startsWith("/model/")) return base === "" && BEDROCK_RUNTIME.test(url.hostname);
  const mount = url.hostname === CLOUDFLARE_GATEWAY ? base.replace(/^\/v1\/[^/]+\/[^/]+/, "/ai") : base;
  const segments = segmentsWithout(MODEL_ADDRESSES, mount);
  if (!isMountPoint(segments, 3)) return false;
  if (!common) return true;
  if (MESSAGING_HOST.test(url.hostname) || !isMountedUnder(MODEL_WORDS, segments)) return false;
  // Every helpdesk has a `/v1/conversations`, and nothing in its body tells it from OpenAI's.
  if (name === "/conversations") return OPENAI_HOST.test(url.hostname) || segments.includes("openai");
  if (/^v1(beta1?)?$/.test(segments.at(-1) ?? "") || segments.some((segment) => MODEL_WORDS.has(segment))) return true;
  return base === "" && (name !== "/messages" || headers["anthropic-version"] !== undefined);
}

const TOKEN_WORDS = wordSet("oauth oauth2 oidc openid openid-connect connect auth identity sts sso idp dex o service");
/** The parts of identity providers' paths that hold a tenant's or an issuer's name, and GitHub's `/login`. */
const ISSUER_ADDRESSES = [
  /\/(realms|tenants|provider)\/[^/]+/,
  /^(\/[^/]+|\/[^/]+\/b2c_\w+)(?=\/oauth2(\/v2\.0)?$)/i,
  /(?<=\/oauth2)\/[^/]+(?=\/v1$)/,
  /\/login(?=\/oauth2?$)/,
];

export function isTokenPath(path: string): boolean {
  const base = /^(.*)\/(access_)?token$/.exec(path)?.[1];
  return base !== undefined && isMountedUnder(TOKEN_WORDS, segmentsWithout(ISSUER_ADDRESSES, base));
}

/** Where an OAuth client registers itself, as an MCP client does before its first call. */
export function isRegistrationPath(path: string): boolean {
  const base = /^(.*?)(\/clients?)?\/(register|registration|reg)$/.exec(path)?.[1]?.replace(/\/mcp$/, "");
  return base !== undefined && isMountedUnder(TOKEN_WORDS, segmentsWithout(ISSUER_ADDRESSES, base));
}

const OTLP_WORDS = wordSet("otlp otel opentelemetry telemetry collector otel-collector");
const DYNATRACE_ENVIRONMENT = /^\/e\/[^/]+(?=\/api\/v2\/otlp$)/;

export function isOtlpPath(path: string): boolean {
  const base = /^(.*)\/v1\/(traces|metrics|logs)$/.exec(path)?.[1];
  return base !== undefined && isMountedUnder(OTLP_WORDS, segmentsWithout([DYNATRACE_ENVIRONMENT], base));
}

export const GRAPHQL_SEGMENT = /^(graphql(\.json)?|gql)$/i;

export function isGraphqlPath(path: string): boolean {
  const segments = path.split("/").slice(1);
  const last = segments.at(-1) ?? "";
  if (GRAPHQL_SEGMENT.test(last) || last === "query") return isMountPoint(segments.slice(0, -1), 3);
  return GRAPHQL_SEGMENT.test(segments[0] ?? "") && isMountPoint(segments.slice(1), 1);
}

/** Whether the segments are a mount point whose last name, if it has any, is one of the words. */
function isMountedUnder(words: ReadonlySet<string>, segments: string[]): boolean {
  const last = segments.findLast((segment) => !NEUTRAL.test(segment));
  return isMountPoint(segments, 3) && (last === undefined || words.has(last));
}

const segmentsWithout = (parts: RegExp[], path: string): string[] =>
  parts
    .reduce((rest, part) => rest.replace(part, ""), path)
    .split("/")
    .slice(1);

const ACTION_FIELD = /^(.*[_-])?(action|ajax|cmd|command|op|operation|do|method|route|controller|query|sql)(\[|$)/i;

/** Whether anything beside the path's end says what the request does, as other APIs' requests to `/` do. */
export function namesAnotherAction({ url, headers }: Head, path: string): boolean {
  const isAction = (name: string): boolean =>
    ACTION_FIELD.test(name) || /^(destroy|send|spend)$/.test(clearVerbs.get(name.toLowerCase()) ?? "");
  return (
    headers["x-amz-target"] !== undefined ||
    headers.soapaction !== undefined ||
    (url.search !== "" && [...url.searchParams.keys()].some(isAction)) ||
    isApiServer(url) ||
    isKubernetesPath(path) ||
    /\.git(\/|$)/.test(path) ||
    gitService(path) !== undefined
  );
}
