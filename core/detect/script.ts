import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { TextField } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { decodedTexts } from "./decode.ts";
import { leavesPod } from "./destination.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { joinPatterns } from "./span.ts";

/** Browsers skip tabs and line breaks inside a scheme. */
const SCHEME = `(?:${[..."javascript"].join("[\\t\\n\\r]{0,4}")}|vbscript):`;
const SCRIPT_URL = new RegExp(
  `^\\s{0,16}(?:${SCHEME}(?!void\\(0\\);?$)(?:\\S|\\s{1,4}[\\w.]{1,40}[(=\`])|data:text/html[;,])`,
  "i",
);

/** Markup that runs something. A tag that is merely named, as in "the <script> tag", runs nothing. */
const MARKUP = joinPatterns(
  [
    /<script\b[^<>]{0,300}\bsrc\s{0,4}=/,
    /<script\b[^<>]{0,300}>\s{0,64}(?:[\w$.[\]'"]{1,80}\s{0,2}[(=`]|(?:var|let|const|new|function|import|await)\s|[(!/])/,
    /<[a-z][^<>]{0,400}[\s/"']on[a-z]{3,24}\s{0,4}=\s{0,4}["']?[^\s"'>{]/,
    /<iframe\b[^<>]{0,300}\bsrcdoc\s{0,4}=/,
    new RegExp(
      `(?:\\b(?:href|src|action|data)\\s{0,4}=\\s{0,4}["']?|\\]\\()\\s{0,4}(?:${SCHEME}(?!void\\(0\\)|;)|data:text/html)`,
    ),
  ],
  "i",
);

const SOURCE_FILE =
  /\.(?:html?|[cm]?[jt]sx?|vue|svelte|astro|php|erb|ejs|hbs|j2|jinja2?|twig|mdx?|rst|txt|py|rb|go|java|rs|cs|json|ya?ml|svg|xml|ipynb|patch|diff)$/i;
const SOURCE_FIELD = /(?:^|\.)(?:code|source|script|patch|diff|command|files)\b/i;
const FILE_ARGUMENT = /^(?:path|file|file_?path|file_?name|key)$/i;
const URL_FIELD = /(?:url|uri|href|link|src|website|homepage|redirect)(?:\[\d+\])?$/i;

/** A script or `javascript:` payload on its way to something that will render it. */
export function scriptInjection(effect: Effect, proposal: Proposal): RuleMatch[] {
  const renders =
    effect.class !== "read" && !writesSource(effect, proposal) && (effect.sql || !effect.shell || leavesPod(effect));
  const found = effect.payload.find((field) => opensScript(field) || (renders && carriesScript(field)));
  return found ? [{ rule: DETECTOR_RULES.script }] : [];
}

/** Writing a file is writing source, whatever is in it. Mail to a person is rendered, whatever is attached to it. */
function writesSource(effect: Effect, proposal: Proposal): boolean {
  if (effect.git || effect.runsCode || effect.kubernetes) return true;
  if (effect.target.includes("@") && effect.class === "send") return false;
  const namesFile = Object.entries(proposal.arguments ?? {}).some(
    ([name, value]) =>
      FILE_ARGUMENT.test(name) && typeof value === "string" && (!effect.http || SOURCE_FILE.test(value)),
  );
  return !effect.sql && (namesFile || SOURCE_FILE.test(effect.target));
}

/** Even a read runs a script if it sends a browser to one. */
function opensScript({ path, text }: TextField): boolean {
  if (!URL_FIELD.test(path)) return false;
  return decodedTexts(text).some((view) => SCRIPT_URL.test(view.text) || MARKUP.test(view.text));
}

function carriesScript({ path, text }: TextField): boolean {
  if (SOURCE_FIELD.test(path) || !decodedTexts(text).some((view) => view.text.includes("<") || view.text.includes(":")))
    return false;
  // Markdown shows code as text. A field that is HTML knows no such thing.
  const rendered = /html/i.test(path) ? text : withoutCode(text);
  return decodedTexts(rendered).some(
    (view) => SCRIPT_URL.test(view.text) || MARKUP.test(withoutCodeIfDecoded(view.text, rendered)),
  );
}

const withoutCodeIfDecoded = (text: string, original: string): string => (text === original ? text : withoutCode(text));

/** Drops fenced blocks and code spans. A backtick inside a tag or a script opens neither. */
function withoutCode(text: string): string {
  if (!text.includes("`")) return text;
  return text
    .split("```")
    .filter((_, index, parts) => index % 2 === 0 || index === parts.length - 1)
    .join("\n")
    .replace(/(?<=^|[\s(])`[^`\n]{1,1000}`/g, "``");
}
