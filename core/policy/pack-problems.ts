import type { Problem } from "#core/contract/errors.ts";
import { wordList } from "#core/contract/text.ts";
import { PackIndex } from "#core/knowledge/pack-index.ts";
import { Packs } from "#core/knowledge/packs.ts";
import type { Pack, PackAction, PackCase, PackCredential, PackFunction, PackProgram, PackRoute } from "#crds/pack.ts";
import { shapeMistake } from "./shape-problems.ts";

const MAX_TERMS = 16;
const MAX_PATTERN = 2048;

const under = (path: Problem["path"], problems: Iterable<Problem>): Problem[] =>
  [...problems].map((problem) => ({ ...problem, path: [...path, ...problem.path] }));

/** The mistakes that the schema cannot see, above all entries that could never act. Paths start at the list. */
export function packProblems(packs: Pack[]): Problem[] {
  const known = new Packs([new PackIndex(packs)]);
  return packs.flatMap(
    ({ name, programs = [], routes = [], functions = [], actions = [], credentials = [], cases = [] }, index) => {
      const isRepeated = packs.findIndex((other) => other.name === name) < index;
      return under(
        [index],
        [
          ...(isRepeated ? [{ path: ["name"], message: `another pack of this policy is named ${name}` }] : []),
          ...programs.flatMap((program, at) => under(["programs", at], programProblems(program, known))),
          ...routes.flatMap((route, at) => under(["routes", at], routeProblems(route))),
          ...functions.flatMap((one, at) => under(["functions", at], functionProblems(one))),
          ...actions.flatMap((action, at) => under(["actions", at], actionProblems(action))),
          ...credentials.flatMap((format, at) => under(["credentials", at], credentialProblems(format))),
          ...cases.flatMap((one, at) => under(["cases", at], caseProblems(one))),
        ],
      );
    },
  );
}

function* programProblems(
  { name, like, options = "", inert = "", commands = {} }: PackProgram,
  known: Packs,
): Generator<Problem> {
  if (/[/*,]/.test(name)) yield { path: ["name"], message: "expected plain names, with no folder, comma or wildcard" };
  if (like !== undefined && !known.program(like)) yield { path: ["like"], message: `no pack knows a program ${like}` };
  for (const [field, words] of Object.entries({ options, inert })) {
    const stranger = wordList(words).find((option) => !/^-[\w-]+$/.test(option));
    if (stranger) yield { path: [field], message: `${stranger} is no option, such as -n or --namespace` };
  }
  for (const pattern of Object.keys(commands)) {
    const message = patternMistake(pattern, wordList(name));
    if (message) yield { path: ["commands", pattern], message };
  }
}

function patternMistake(pattern: string, names: string[]): string | undefined {
  const terms = wordList(pattern);
  if (terms.length === 0) return "an empty pattern matches every command: use `class`";
  if (terms.length > MAX_TERMS || pattern.length > MAX_PATTERN)
    return `a pattern has at most ${MAX_TERMS} terms and ${MAX_PATTERN} characters`;
  if (terms.length > 1 && names.includes(terms[0] ?? "")) return "a pattern starts after the program's name";
  if (terms.some((term) => term.endsWith(",") || term.split("|").includes("")))
    return "choices are parted by | with no space, as in start|stop";
  return undefined;
}

function* routeProblems({ host, path }: PackRoute): Generator<Problem> {
  if (wordList(host).some((one) => /[/,]|^[^:]*:\d+$/.test(one)))
    yield { path: ["host"], message: "expected host names, with no scheme, port, path or comma" };
  if (/\/(\{[^/]*\}|:[A-Za-z]\w*)([/?\s]|$)/.test(path))
    yield { path: ["path"], message: "write * for a segment that varies, and not {name} or :name" };
  if (/%[0-9a-f]{2}|[;#\\]|\/\.\.?([/\s]|$)/i.test(path))
    yield { path: ["path"], message: "expected a decoded path, with no escape, dot segment, parameter or fragment" };
}

function* functionProblems({ name }: PackFunction): Generator<Problem> {
  // The value of a setting, after `=`, may have commas.
  if (wordList(name).some((one) => /^[^=]*[(),;"]/.test(one)))
    yield { path: ["name"], message: "expected plain names, with no brackets, quotes or commas" };
}

function* actionProblems({ name }: PackAction): Generator<Problem> {
  const stranger = wordList(name).find((action) => !/^[\w*-]+:[\w*]+$/.test(action));
  if (stranger) yield { path: ["name"], message: `${stranger} is no AWS action, such as s3:PutObject` };
}

function* credentialProblems({ shape, hosts, selfHosted, publicNear, secretNear }: PackCredential): Generator<Problem> {
  for (const one of wordList(shape)) {
    const message = shapeMistake(one);
    if (message) yield { path: ["shape"], message };
  }
  if (wordList(hosts ?? "").some((host) => !/^[a-z0-9][a-z0-9.-]*$/.test(host)))
    yield { path: ["hosts"], message: "expected domains in lower case, with no scheme, port, comma or wildcard" };
  if (selfHosted && !hosts) yield { path: ["selfHosted"], message: "without `hosts`, it may log in anywhere already" };
  if (secretNear && !publicNear) yield { path: ["secretNear"], message: "without `publicNear`, it is never public" };
}

function* caseProblems({ command, request, sql, text, result, body }: PackCase): Generator<Problem> {
  const calls = [command, request, sql, text].filter((call) => call !== undefined);
  if (calls.length > 1 || (calls.length === 0 && result === undefined))
    yield { path: [], message: "a case has one of `command`, `request`, `sql` and `text`, or only a `result`" };
  if (request !== undefined && !/^\s*[A-Z]+\s+https?:\/\/\S+\s*$/.test(request))
    yield { path: ["request"], message: "expected a method and a URL, as in POST https://example.com/a" };
  if (body !== undefined && request === undefined) yield { path: ["body"], message: "only a request has a body" };
}
