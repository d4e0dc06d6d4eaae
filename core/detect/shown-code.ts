import { isJsonObject, type Json, textFields } from "#core/contract/json.ts";

/** Marks that open code, each with the mark that closes it. */
type Enclosures = { opens: RegExp; closes: (opening: string) => string }[];

const same = (opening: string): string => opening;
const nameIn = (opening: string): string => /[a-z]+/.exec(opening)?.[0] ?? "";

// A pattern takes its first character before it looks behind, which lets the search skip all the others.
const MARKUPS: Enclosures = [
  // Markdown and chat. A backtick inside a tag or a script opens nothing.
  { opens: /`{3,16}|~(?<=^[ \t>]{0,16}~)~{2,15}|``(?<=(?:^|[\s([*_|])``)/, closes: same },
  // Jira and Confluence
  { opens: /\{(?:code|noformat)(?::[^{}\n]{0,200})?\}/, closes: (opening) => `{${nameIn(opening)}}` },
  { opens: /<ac:plain-text-body>\s{0,16}<!\[cdata\[/, closes: () => "]]>" },
  // MediaWiki
  { opens: /<(?:syntaxhighlight|nowiki|source(?= lang))[^<>]{0,200}>/, closes: (opening) => `</${nameIn(opening)}>` },
  // Forums, Trac, Org and AsciiDoc
  { opens: /\[code(?:=\w{1,20})?\]/, closes: () => "[/code]" },
  { opens: /^\{\{\{/, closes: () => "}}}" },
  { opens: /^#\+begin_(?:src|example)/, closes: () => "#+end_" },
  { opens: /^\[source[^\]\n]{0,80}\]\r?\n----/, closes: () => "\n----" },
];
const ELEMENTS: Enclosures = [{ opens: /<(?:pre|code)\b[^<>]{0,200}>/, closes: (opening) => `</${nameIn(opening)}>` }];

/** Markdown's code spans and Jira's monospace. */
const INLINE = /`(?<![^\s([*_|:]`)[^`\n]{1,1000}`|\{(?<![^\s([*_|:]\{)\{<[^{}\n]{1,1000}\}\}/g;
const ESCAPED_TAG = /(?:&lt;|&#0{0,4}60;|&#x0{0,4}3c;|(?<!\\)\\<)[^<>&]{0,400}/gi;
const INDENTED = /^(?: {4}|\t)/;

/** A text without the code that its markup shows as text. */
export const withoutShownCode = (text: string): string => withoutIndented(withoutMarkups(text).replace(INLINE, "``"));

/** A tag whose bracket is escaped is shown. Inside a real tag, as in `srcdoc`, what makes that tag run stays. */
export const withoutEscapedTags = (text: string): string =>
  text.replace(ESCAPED_TAG, (tag, at: number) => (isInTag(text, at) ? tag : "…"));

function isInTag(text: string, at: number): boolean {
  const before = text.slice(Math.max(0, at - 400), at);
  const opening = before.lastIndexOf("<");
  const rest = before.slice(opening);
  return opening !== -1 && before[opening - 1] !== "\\" && /^<[a-z][^>]*$/i.test(rest) && !rest.includes("\n\n");
}

const withoutMarkups = remover(MARKUPS);
export const withoutCodeElements = remover(ELEMENTS);

/** Code that is never closed is kept, since renderers differ over it. */
function remover(enclosures: Enclosures): (text: string) => string {
  const opens = new RegExp(enclosures.map((enclosure) => `(${enclosure.opens.source})`).join("|"), "gim");
  return (text) => {
    const unclosed = new Set<string>();
    let kept = "";
    let position = 0;
    opens.lastIndex = 0;
    for (let match = opens.exec(text); match; match = opens.exec(text)) {
      const enclosure = enclosures[match.slice(1).findIndex(Boolean)];
      const closing = enclosure?.closes(match[0].toLowerCase()) ?? "";
      const end = unclosed.has(closing) ? -1 : indexIgnoringCase(text, closing, opens.lastIndex);
      if (end === -1) unclosed.add(closing);
      if (end === -1 || isInTag(text, match.index)) continue;
      // The opening mark stays, because it may be a tag with a handler of its own.
      kept += `${text.slice(position, opens.lastIndex)}\n`;
      position = end + closing.length;
      opens.lastIndex = position;
    }
    return kept + text.slice(position);
  };
}

function indexIgnoringCase(text: string, mark: string, from: number): number {
  const pattern = new RegExp(mark.replace(/[{}[\]+]/g, "\\$&"), "gi");
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? -1;
}

/** Markdown and reStructuredText show an indented block after a blank line. In HTML, indentation means nothing. */
function withoutIndented(text: string): string {
  if (/^\s*</.test(text) && !INDENTED.test(text)) return text;
  let mayBeCode = false;
  const isProse = (line: string): boolean => {
    if (mayBeCode && INDENTED.test(line)) return false;
    mayBeCode = line.trim() === "";
    return true;
  };
  return text.split("\n").filter(isProse).join("\n");
}

/** The types of node that hold code in Atlassian's documents, Slack's blocks and Notion's pages. */
const CODE_NODES = new Set<Json | undefined>(["code", "codeBlock", "code_block", "rich_text_preformatted"]);

/** The texts that a structured document shows as code, and nowhere else. */
export function codeInDocument(document: Json): Set<string> {
  const code = new Set<string>();
  const prose: string[] = [];
  const visit = (node: Json): void => {
    if (isCodeNode(node)) for (const { text } of textFields(node)) code.add(text);
    else if (typeof node === "string") prose.push(node);
    else if (Array.isArray(node) || isJsonObject(node)) for (const child of Object.values(node)) visit(child ?? null);
  };
  visit(document);
  for (const text of prose) code.delete(text);
  return code;
}

function isCodeNode(node: Json): boolean {
  if (!isJsonObject(node)) return false;
  const marks = Array.isArray(node.marks) ? node.marks : [];
  return CODE_NODES.has(node.type) || marks.some((mark) => isJsonObject(mark) && mark.type === "code");
}
