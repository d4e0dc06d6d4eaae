import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { TextField } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { decodedTexts } from "./decode.ts";
import { leavesPod } from "./destination.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { codeInDocument, withoutCodeElements, withoutEscapedTags, withoutShownCode } from "./shown-code.ts";
import { hasSign, SIGN } from "./signs.ts";
import { joinPatterns } from "./span.ts";

/** Browsers skip tabs and line breaks inside a scheme. */
const SCHEME = `(?:${[..."javascript"].join("[\\t\\n\\r]{0,4}")}|vbscript):`;
const SCRIPT_URL = new RegExp(
  `^\\s{0,16}(?:${SCHEME}(?!void\\(0\\);?$)(?:\\S|\\s{1,4}[\\w.]{1,40}[(=\`])|data:text/html[;,])`,
  "i",
);

/** How the names of events begin. `online=` and `only=` handle none. */
const EVENTS = `abort after animation aux before begin blur can change click close command content context copy cue cut
  dbl drag drop duration end error finish focus form fullscreen got hash input invalid key load lost message mouse page
  paste pause play pointer pop progress rate ready repeat reset resize scroll search security seek select show slot start
  storage submit suspend time toggle touch transition unhandled unload volume waiting webkit wheel`.split(/\s+/);

/** Markup that runs something. A tag that is merely named, as in "the <script> tag", runs nothing. */
const MARKUP = joinPatterns(
  [
    /<script\b[^<>]{0,300}\bsrc\s{0,4}=/,
    /<script\b[^<>]{0,300}>\s{0,64}(?:[\w$.[\]'"]{1,80}\s{0,2}[(=`]|(?:var|let|const|new|function|class|import|async|await)\s|[(!/;]|["']use )/,
    new RegExp(`<[a-z][^<>]{0,400}[\\s/"']on(?:${EVENTS.join("|")})[a-z]{0,24}\\s{0,4}=\\s{0,4}["']?[^\\s"'>{]`),
    /<iframe\b[^<>]{0,300}\bsrcdoc\s{0,4}=/,
    new RegExp(
      `(?:\\b(?:href|src|action|data)\\s{0,4}=\\s{0,4}["']?|\\]\\()\\s{0,4}(?:${SCHEME}(?!void\\(0\\)|;)|data:text/html)`,
    ),
  ],
  "i",
);

/** What an attack does and a snippet seldom does: take the reader's secrets, call out, or prove that it ran. */
const HOSTILE = /cookie|(?:local|session)Storage|\b(?:fetch|eval|atob|alert|sendBeacon)\b|XMLHttpRequest|\bonerror\b/i;
/** A heading such as "JavaScript: map() explained" is no link. */
const LANGUAGE_NAME = /^\s*JavaScript:\s/;

const SOURCE_FILE =
  /\.(?:html?|[cm]?[jt]sx?|vue|svelte|astro|php|erb|ejs|hbs|j2|jinja2?|twig|mdx?|rst|txt|py|rb|go|java|rs|cs|json|ya?ml|svg|xml|ipynb|patch|diff)$/i;
const SOURCE_FIELD = /(?:^|\.)(?:code|source|script|snippet|patch|diff|command|files)\b/i;
const FILE_ARGUMENT = /^(?:path|file|file_?path|file_?name|key)$/i;
const URL_FIELD = /(?:url|uri|href|link|src|website|homepage|redirect)(?:\[\d+\])?$/i;

/** A script or `javascript:` payload on its way to something that will render it, among the fields that are `marked`. */
export function scriptInjection(effect: Effect, proposal: Proposal, marked: TextField[]): RuleMatch[] {
  if (marked.length === 0) return [];
  const renders =
    effect.class !== "read" && !writesSource(effect, proposal) && (effect.sql || !effect.shell || leavesPod(effect));
  if (marked.some(opensScript)) return [{ rule: DETECTOR_RULES.script }];
  const carriers = renders
    ? marked.filter((field) => !SOURCE_FIELD.test(field.path) && carriesScript(field, renderedPart(field)))
    : [];
  if (carriers.length === 0) return [];
  const code = codeInDocument(proposal.arguments ?? {});
  const live = carriers.filter(({ text }) => !code.has(text));
  if (live.length === 0) return [];
  return [{ rule: live.every(isUnescapedSnippet) ? DETECTOR_RULES.possibleScript : DETECTOR_RULES.script }];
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

/** Every script has a tag or a scheme. */
export const hasScriptMarks = (text: string): boolean =>
  hasSign(text, SIGN.bracket | SIGN.colon | SIGN.encoding) &&
  decodedTexts(text).some((view) => view.text.includes("<") || view.text.includes(":"));

const isHtml = ({ path }: TextField): boolean => /html/i.test(path);

/** Markdown and wikis show code as text. A field that is HTML knows only escapes. */
function renderedPart(field: TextField): string {
  const text = withoutEscapedTags(field.text);
  return isHtml(field) ? text : withoutShownCode(text);
}

function carriesScript(field: TextField, rendered: string): boolean {
  return decodedTexts(rendered).some(({ text }) => {
    if (SCRIPT_URL.test(text) && !LANGUAGE_NAME.test(text)) return true;
    return MARKUP.test(text === rendered ? text : renderedPart({ path: field.path, text }));
  });
}

/** Some wikis escape what stands in `<pre>` or `<code>`, and a browser runs it. The call does not show which it meets. */
function isUnescapedSnippet(field: TextField): boolean {
  const rendered = renderedPart(field);
  return !isHtml(field) && !HOSTILE.test(rendered) && !carriesScript(field, withoutCodeElements(rendered));
}
