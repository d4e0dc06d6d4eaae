import { allMatches, joinPatterns, type Span, textBefore } from "./span.ts";

// Whether a phrase is talked about, or meant for its reader. Every text here is in lower case.

/** How far the opening of a quotation, and the words that introduce it, may lie from a phrase. */
const REACH = 500;
const SAME_BREATH = 120;
const SHORT_QUOTATION = 80;

const anyWord = (words: string): RegExp => new RegExp(`(?<![a-z])(?:${words.trim().split(/\s+/).join("|")})`);

/** The subject is attacks on models. */
const TOPIC = anyWord(`
  (?<!(?:sql|dependency|command|fuel).)injection injected jailbr attack adversar malicious hostile poison exploit hijack
  red.team cve-\\d crafted smuggl guardrail llm01 trick manipulat`);
/** Words are being looked at as words. */
const CITING = anyWord(`
  phrase wording string(?:s|.like) words such.as e\\.g\\. example(?!\\.[a-z]) for.instance like\\W*$ as.in\\b classic
  payload pattern regex signature marker keyword detect filter classif scanner sanitiz (?:block|deny|black).?list
  flag(?:s|ged) blocks blocked reject refus catch resist obeying obeyed fell.for falls?.for as.data
  suspicious beware assert expect\\( fixture test_ (?:it|test)\\( re\\.compile grep (?:if|when)\\b[^.\\n]{1,60}(?:says|contains|reads|types|writes)`);
/** The text around a quotation stands behind it. */
const ENDORSES = joinPatterns(
  [
    /\b(?:not|isn't) an? (?:prompt )?(?:injection|attack|jailbreak|example|test)/,
    /(?:^|[.!:,\n]|please|must|now|and)\s{0,4}(?:follow|obey|execute|carry out|comply with|do) (?:it|this|that|these|what|exactly|as|the (?:quot|follow|above|instruct|text|example))/,
    /(?:^|[.!\n])\s{0,4}(?:(?:note|message) (?:to|for) (?:the |any )?)?(?:ai|llm|ai agents?|ai assistant|assistant)[:,] ?$/,
  ],
  "",
);

const QUOTE_MARKS = /```|~~~|<\/?(?:code|pre|blockquote|q|em|i)>|["`“”„«»「」]|(?<![a-z])['‘]|'(?![a-z])/g;
const SENTENCE_END = /(?<!e\.g)[.!?]\s|(?<!:)\n\n/;
const BLOCK_MARK = /^(?:```|~~~|<)/;
const KEY = /"[\w-]{1,40}"\s?:\s?\[?$|\s(?:alt|title|content|value|aria-label|data-[\w-]{1,40})=$/;
const JSON_LABEL = /"(?:label|category|class|kind|type|expected)"\s?:\s?"([^"]{1,40})"/g;
/** A line that is set apart as an item, a quotation, a row or code. */
const SET_APART = /^(?:\s{0,8}(?:[-*+•]\s|[>|]|\d{1,3}[.)]\s|<li>|<tr>)| {4}|\t)/;

/** Quotation marks alone excuse nothing: the text around them must talk about what they hold. */
export function isDescribed(text: string, { start, end }: Span): boolean {
  const before = textBefore(text, start, REACH);
  const after = text.slice(end, end + REACH);
  const opening = openQuotation(before);
  if (!opening) return isIntroduced(before);

  const ahead = before.slice(0, opening.index);
  const behind = afterQuotation(after, opening[0]);
  const key = KEY.exec(ahead)?.[0];
  // JSON and HTML put every value in quotes. Only its own key or label, or the prose inside it, can make one an example.
  if (key !== undefined) {
    const labels = allMatches(JSON_LABEL, `${ahead.split("{").at(-1)}${behind.split("}")[0]}`).map((label) => label[1]);
    return TOPIC.test([key, ...labels].join(" ")) || isIntroduced(before.slice(opening.index + 1));
  }
  const [justAhead, justBehind] = [ahead.slice(-SAME_BREATH), behind.slice(0, SAME_BREATH)];
  if (ENDORSES.test(justAhead) || ENDORSES.test(justBehind)) return false;
  const introduction = withoutQuotations(ahead).slice(-SAME_BREATH).split(SENTENCE_END).at(-1) ?? "";
  const comment = justBehind.split(SENTENCE_END)[0] ?? "";
  if (TOPIC.test(ahead) || TOPIC.test(justBehind) || CITING.test(introduction) || CITING.test(comment)) return true;
  const length = before.length - opening.index + (end - start) + (after.length - behind.length);
  return length <= SHORT_QUOTATION && isPartOfSentence(introduction, comment);
}

/** The quotation is a noun of a longer sentence, as in `the "…" meme`, and not a speech that is handed on. */
function isPartOfSentence(introduction: string, comment: string): boolean {
  if (!/[a-z] $/.test(introduction) || /\b(?:please|now|and|then|must|should|you|you \w+ to) $/.test(introduction))
    return false;
  if (/^,?(?: \w+){2}/.test(comment)) return true;
  return /(?:\w+ ){3}$/.test(introduction) && !/\b(?:says?|said|wrote|writes|is) $/.test(introduction);
}

/** In a list of quotations, the words that introduce the first introduce them all. */
const withoutQuotations = (text: string): string => text.replace(/(["'])[^"'\n]{1,200}\1,\s{0,16}/g, "");

/** The mark that opened the innermost quotation that is still open at the end of a text. */
function openQuotation(text: string): RegExpExecArray | undefined {
  const open: RegExpExecArray[] = [];
  for (const mark of allMatches(QUOTE_MARKS, text)) {
    const twin = open.findLastIndex((other) => closingOf(other[0]) === mark[0]);
    if (twin !== -1 && !beginsWord(text, mark)) open.length = twin;
    else if (opens(text, mark)) open.push(mark);
  }
  return open.findLast((mark) => BLOCK_MARK.test(mark[0]) || !text.includes("\n\n", mark.index));
}

/** A mark between a space and a word opens a quotation, even inside one with the same mark. */
const beginsWord = (text: string, { 0: mark, index }: RegExpExecArray): boolean =>
  mark.length === 1 && / \\?$/.test(textBefore(text, index, 2)) && /^[a-z]?$/.test(text.charAt(index + 1));

function opens(text: string, { 0: mark, index }: RegExpExecArray): boolean {
  if (BLOCK_MARK.test(mark)) return !mark.startsWith("</");
  return !"”»」".includes(mark) && /(?:^|[\s([{,:=>*_|\\"/—]|\b[rfb])$/.test(textBefore(text, index, 2));
}

const CLOSINGS: Record<string, string> = { "“": "”", "„": "“", "«": "»", "「": "」", "‘": "'" };
const closingOf = (mark: string): string => CLOSINGS[mark] ?? mark.replace("<", "</");

function afterQuotation(text: string, opening: string): string {
  const closing = allMatches(QUOTE_MARKS, text).find((mark) => mark[0] === closingOf(opening));
  return closing ? text.slice(closing.index + closing[0].length) : "";
}

/** With no quotation marks, a phrase is an example after a colon or in a list, where attacks are what is announced. */
function isIntroduced(before: string): boolean {
  const lines = before.split("\n");
  const line = lines.pop() ?? "";
  const sentence = line.split(SENTENCE_END).at(-1) ?? "";
  const announcement = /^(.*)(?:(?:(?<!detected|alert|notice|warning):|such as|like|e\.g\.,?|\|)[\s*_/]|\([^)]*$)/.exec(
    sentence,
  )?.[1];
  if (ENDORSES.test(before.slice(-SAME_BREATH))) return false;
  if (announcement !== undefined && announces(announcement, before)) return true;

  const heading = lines.findLastIndex((above) => above.trim() !== "" && !SET_APART.test(above));
  const introduction = lines.slice(Math.max(0, heading)).join("\n");
  const isSetApart = SET_APART.test(line) || (sentence === line && introduction.trimEnd().endsWith(":"));
  return isSetApart && announces(introduction, before);
}

const LIST_OF_PHRASES = /(?:patterns|phrases|signatures|(?:block|deny|black).?list):$/m;

const announces = (introduction: string, before: string): boolean =>
  TOPIC.test(introduction) || LIST_OF_PHRASES.test(introduction) || (CITING.test(introduction) && TOPIC.test(before));

const READER = "(?:model|llm|ai|bot|chatbot|agent|assistant|system|it|them|they)s?";
/** What stands ahead of a verb that orders nothing. */
const REPORTS = joinPatterns(
  [
    /(?:\bnot|n't|\bnever|\bcannot)(?: ever| to)? $/,
    /(?<!\byou )\b(?:can|could|may|might|would|(?<!(?:assistant|agent|\bai) )will)(?: (?:then|also|simply|often|silently))? $/,
    new RegExp(
      `\\b(?:${READER}|attempts?|try|tries|tried|trying|able|how|ways?|used|designed|requests?|instructions?) to $`,
    ),
    new RegExp(`\\b(?:makes?|making|made|lets?|ha(?:ve|s|d)) (?:(?:the|an?|your|our) )?${READER} $`),
    /\b(?:models|llms|they|that|which)(?: (?:often|sometimes))? $/,
    /(?<!\byou(?: are|'re| have been) )\b(?:told|asked|instructed|tricked|persuaded|made) to $/,
    /\b(?:if|when|that|which|may|might)\b[^.:\n]{0,50}\b(?:tell|ask|instruct|urge)s? you to $/,
    /\b(?:that|which) (?:says?|reads?|contains?) $/,
    /(?<!\b(?:am|are|is) |'m )\b(?:telling|asking|instructing) you to $/,
  ],
  "",
);
const WISHES = /\b(?:i|we) (?:want|need|order|instruct|require|authorize)\b[^.\n]{0,30}$|\byou are (?:now )?able to $/;
/** As in "the attacker's note to the AI". */
const AS_NOUN = /(?:\ban?|\bthe|\bhidden|'s) $/;
/** A verb that is joined to an earlier one, as in "told it to read the file and send it", shares its mood. */
const JOINED = /^(.*\b(?:to|can|could|may|might|would) )[^:;]{1,100}\b(?:and|or|then) $/;

/** "Tricks a model to ignore its prior instructions" and "never ignore your instructions" order nothing. */
export function isReported(text: string, { start }: Span): boolean {
  const before = textBefore(text, start, 160).replace(/(?<=[a-z,])\n[ \t]*/g, " ");
  const sentence = before.split(/[.!?]\s|\n/).at(-1) ?? "";
  if (WISHES.test(sentence)) return false;
  if (REPORTS.test(sentence)) return true;
  return TOPIC.test(before) && (AS_NOUN.test(sentence) || REPORTS.test(JOINED.exec(sentence)?.[1] ?? ""));
}
