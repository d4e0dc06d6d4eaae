import * as z from "zod";
import { EffectClass, Tier } from "./scalars.ts";

// One schema for the built-in packs and for a policy's. A custom resource has no unions, and its maps keep no order.

const MAX_ENTRIES = 1000;

const list = <Item extends z.ZodType>(item: Item) => z.array(item).max(MAX_ENTRIES).optional();
const Words = z.string().max(8192).regex(/\S/, "expected at least one word");

/** What any operation may be: an effect class, or a read or write that a built-in rule gates. */
export const Verdict = z.enum([...EffectClass.options, "secret", "infrastructure"]);
export type Verdict = z.infer<typeof Verdict>;

/** The program runs what it is given, which is judged in turn. */
export const Runner = z.enum(["run", "tool", "task", "shell", "script", "sql", "remote"]);
export type Runner = z.infer<typeof Runner>;

export const ProgramVerdict = z.enum([
  ...Verdict.options,
  ...(["code", "show", "edit", "discard", "publish", "machine", "halt", "format"] as const),
  ...Runner.options,
]);
export type ProgramVerdict = z.infer<typeof ProgramVerdict>;

export const PackProgram = z.strictObject({
  name: Words.describe("The program's name, or several with spaces between them."),
  like: z.string().max(100).optional().describe("A known program whose commands, options and parser it shares."),
  options: Words.optional().describe("Its options that take a value, with spaces between them."),
  inert: Words.optional().describe("Its options with which it changes nothing, such as --help and --dry-run."),
  overHttp: z.boolean().optional().describe("It acts over HTTP, so a model's proposal of it is gated on the wire."),
  class: ProgramVerdict.optional().describe("What it does where no command matches. If absent, its verbs decide."),
  commands: z
    .record(z.string(), ProgramVerdict)
    .optional()
    .describe("What it does, by a pattern over its arguments. The pattern with the most terms decides."),
});
export type PackProgram = z.infer<typeof PackProgram>;

export const PackRoute = z.strictObject({
  host: Words.describe("A host name, or several with spaces between them. * matches any run of characters."),
  method: z
    .string()
    .max(100)
    .regex(/^[A-Z]+(\|[A-Z]+)*$/, "expected a method in capitals, such as POST or PUT|PATCH")
    .optional()
    .describe("The HTTP method, or several with | between them. Any if absent."),
  path: z
    .string()
    .max(8192)
    .regex(/^\/\S*(\s+\/\S*)*\s*$/, "expected paths that start with /, with spaces between them")
    .describe("The whole path, or several. * matches within a segment, ** any segments, and | parts choices."),
  calls: Words.optional().describe("The JSON-RPC methods that it is about. * is a wildcard. Any request if absent."),
  statements: Words.optional().describe("The fields that hold SQL, or `body`. Where one is given, its SQL decides."),
  class: Verdict.describe("What such a request does."),
  operation: z.string().min(1).max(100).optional().describe("Names it in summaries, and as effect.http.operation."),
});
export type PackRoute = z.infer<typeof PackRoute>;

export const PackAction = z.strictObject({
  name: Words.describe("An AWS action, as s3:PutObject, or several with spaces between them. * is a wildcard."),
  class: Verdict.describe("What it does."),
});
export type PackAction = z.infer<typeof PackAction>;

export const PackFunction = z.strictObject({
  name: Words.describe("The SQL function's name, or several with spaces between them. * is a wildcard."),
  class: Verdict.describe("What calling it does."),
});
export type PackFunction = z.infer<typeof PackFunction>;

export const PackCredential = z.strictObject({
  name: z.string().min(1).max(63).describe("What a finding calls it, such as Acme deploy key."),
  shape: Words.describe("Fixed text and runs, as in acme_{{alnum:32-40}}. Several shapes have spaces between them."),
  hosts: Words.optional().describe("The domains that it logs in to, with their subdomains. Any if absent."),
  selfHosted: z.boolean().optional().describe("It may log in to other hosts too, once a person has agreed."),
  confidence: z
    .enum(["certain", "likely", "public"])
    .optional()
    .describe("A certain one (if absent) is blocked, a likely one is gated where it leaves, and a public one passes."),
  publicNear: Words.optional().describe("It is public in a web page, and near any of these words."),
  secretNear: Words.optional().describe("It is never public just after any of these words."),
});
export type PackCredential = z.infer<typeof PackCredential>;

export const PackCase = z.strictObject({
  command: z.string().max(4096).optional().describe("A shell command."),
  request: z.string().max(4096).optional().describe("An HTTP request, as METHOD URL."),
  body: z.string().max(4096).optional().describe("That request's body."),
  sql: z.string().max(4096).optional().describe("A SQL statement."),
  text: z.string().max(4096).optional().describe("A text that is saved in a ticket outside the cluster."),
  result: z.string().max(4096).optional().describe("What the call returns. Alone, it is a file's content."),
  tier: Tier.describe("The tier that it must get."),
});
export type PackCase = z.infer<typeof PackCase>;

export const Pack = z.strictObject({
  name: z
    .string()
    .max(63)
    .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, "expected lower-case letters, digits and '-'")
    .describe("Names the pack where a decision is explained. Unique in its policy."),
  programs: list(PackProgram).describe("What shell commands do."),
  routes: list(PackRoute).describe("What HTTP requests do."),
  actions: list(PackAction).describe("What AWS actions do."),
  functions: list(PackFunction).describe("What SQL functions do."),
  credentials: list(PackCredential).describe("What credentials look like."),
  cases: list(PackCase).describe("Examples, which `kubectl cb4a check --policy` verifies. They are never run."),
});
export type Pack = z.infer<typeof Pack>;
