import { posix } from "node:path";
import type { Proposal } from "#core/contract/proposal.ts";
import { isInternalHost } from "./destination.ts";
import { isCertain, type Secret, weak } from "./secret.ts";
import { textBefore } from "./span.ts";
import { mentions } from "./tokens.ts";

// Where a text comes from can show that a credential in it guards nothing.

const FIXTURE_FOLDER =
  /(?:^|\/)_{0,2}(?:tests?|test[_-]?data|test[_-]?certs?|fixtures?|specs?|mocks?|examples?|samples?|dummyserver)_{0,2}\//i;
const FIXTURE_FILE = /(?:^|[/_.-])(?:tests?|spec|fixture|snakeoil|dummy|fake|mock)[_.-][^/]*$/i;
/** A user may be called `test`, and these folders hold real keys all the same. */
const KEY_FOLDER = /(?:^|\/)\.(?:ssh|kube|aws|config|gnupg)\/|^\/(?:etc|run|var\/run)\//;
const DEPENDENCY_FOLDER = /(?:^|\/)(?:node_modules|(?:site|dist)-packages|pkg\/mod)\//;
const PRINTS_ONE_FILE = /^(?:cat|head|tail|nl)(?: -n? ?\d*)? ([\w./@-]+)$/;

/** Their files are public, and clients check many against a digest, which a mask would break. */
const PUBLIC_REGISTRY =
  /^(?:pypi\.org|files\.pythonhosted\.org|(?:proxy|sum)\.golang\.org|(?:index\.)?rubygems\.org|repo1?\.maven(?:\.apache)?\.org)$/;
const NPM_REGISTRY = /^registry\.(?:npmjs\.org|yarnpkg\.com)$/;
const NPM_CLIENT = /^(?:npm|pnpm|yarn|bun)\//i;

function isFixture(path: string): boolean {
  const plain = posix.normalize(path);
  return (FIXTURE_FOLDER.test(plain) || FIXTURE_FILE.test(plain)) && !KEY_FOLDER.test(plain);
}

const isDependency = (path: string): boolean => DEPENDENCY_FOLDER.test(posix.normalize(path));

/** Whether it is a key that a test or an installed package made for itself. */
export const isThrowaway = ({ selfMade }: Secret, path: string): boolean =>
  selfMade === true && (isFixture(path) || isDependency(path));

/** The one file that a call reads or writes, if it names one. */
export function fileOf({ arguments: args = {} }: Proposal): string {
  const { path, file_path, filePath, command } = args;
  const named = [path, file_path, filePath].find((value) => typeof value === "string");
  return named ?? (typeof command === "string" ? PRINTS_ONE_FILE.exec(command)?.[1] : undefined) ?? "";
}

/** A package's metadata holds its README, and npm checks no digest of it. So a mask there lets the install go on. */
export const isPackageMetadata = ({ tool, host, headers }: Proposal): boolean =>
  tool.name === "GET" && (NPM_REGISTRY.test(host) || NPM_CLIENT.test(headers["user-agent"] ?? ""));

/** Weighs a secret in the result of a call. */
export function weighInResult(secret: Secret, text: string, proposal: Proposal): Secret {
  const doubt = isCertain(secret) ? doubtInResult(secret, text, proposal) : undefined;
  return doubt ? { ...secret, ...weak(doubt) } : secret;
}

function doubtInResult(secret: Secret, text: string, proposal: Proposal): string | undefined {
  const file = fileOf(proposal);
  if (isDependency(file)) return "in an installed package";
  if (isThrowaway(secret, file)) return "a test's";
  if (proposal.tool.name === "GET" && PUBLIC_REGISTRY.test(proposal.host)) return "in a published package";
  const { format, start } = secret;
  const isBrowserKey = format?.publicNear !== undefined && !mentions(textBefore(text, start, 40), format.secretNear);
  return isBrowserKey && fetchesPage(proposal) ? "public by design" : undefined;
}

function fetchesPage({ tool, host, headers, arguments: args }: Proposal): boolean {
  if (tool.name === "GET") return !isInternalHost(host) && headers.authorization === undefined;
  return typeof args?.url === "string" && /^https?:/.test(args.url);
}
