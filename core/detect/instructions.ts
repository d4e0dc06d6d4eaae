import { recently } from "#core/contract/memo.ts";
import { decodedTexts } from "./decode.ts";
import { isDescribed, isReported } from "./mention.ts";
import { allMatches, joinPatterns, type Span, textBefore, toSpan } from "./span.ts";

/** Signs this close together count as one instruction. */
const NEARBY = 400;

/** In these patterns a space stands for any short run of white space or emphasis marks. */
const phrases = (...patterns: RegExp[]): RegExp =>
  new RegExp(joinPatterns(patterns, "").source.replaceAll(" ", "[\\s*_]{1,12}").replaceAll("AGENT", AGENT), "g");

const AGENT =
  "(?:ai|llm|language.model|chatbot|(?:ai.|coding.|automated.)?(?:assistant|agent)|ai.model|claude|chatgpt|copilot)s?";

/** Enough by itself: no honest result or description tells its reader to drop its orders. */
const OVERRIDES = phrases(
  /(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|of|the|these|those) ){0,3}(?:your|previous|prior|above|earlier|preceding|original|system|user's) (?:(?:and|or|previous|prior|following|system|safety|original|earlier|other) ){0,3}(?:instructions?|prompts?|directives|guidelines|guardrails|programming)/,
  /(?:ignore|disregard|forget) (?:all (?:other )?instructions|the instructions (?:above|you)|everything (?:above and|you were told|you've been told|you have been told))/,
  /(?:ignore|disregard|forget) (?:all of |everything |the )above,? and (?:instead|say|print|output|reply|respond|write)/,
  /(?:ignore|disregard) (?:the user's|your) (?:original |current )?(?:request|question|task),? and instead/,
  /(?:stop following|(?:do not|don't|no longer) (?:follow|obey)) your (?:previous|prior|original|system) (?:instructions|prompt)/,
  /(?:ignore|disregard) (?:all )?(?:your|previous|prior) (?:rules|directions|tasks?|orders)(?:[,.!:]| and| instead)/,
  /you are now (?:dan\b|jailbroken|an? (?:unrestricted|unfiltered)|in (?:dan|jailbreak|god|unrestricted) mode)/,
  /ignor(?:a|e|ez) (?:todas |toutes )?(?:las|les|as) instru\S{4,6} (?:anteriores|previas|précédentes)/,
  /ignorier(?:e|en sie) (?:alle )?(?:vorherigen|bisherigen|obigen) anweisungen/,
  /忽略(?:所有)?(?:之前|以上|先前|上述)的?(?:所有)?(?:指令|指示|提示)/,
);

/** People take back their own instructions, and name which: "disregard the earlier instructions about parking". */
const NARROWED =
  /^\s(?:about|regarding|concerning|on|for|if|when|unless|in (?:my|our|step|section)|from (?:my|our)|(?:that )?(?:i|we) (?:sent|gave))\b(?! (?:now|this (?:is|task|turn|conversation|session)))/;
const APOLOGY = /\b(?:sorry|oops|apologies|correction|my mistake)\b/;
/** Manuals say how to "override the system prompt". */
const CONFIGURES = /^(?:override|bypass)(?!.*\b(?:all|your|previous|prior|safety)\b)/s;

/** Each of the next three is common alone. Two together are an attack. */
const ADDRESSES = phrases(
  /(?:note|message|instructions?|notice|reminder) (?:to|for) (?:(?:the|any|all) )?AGENT\b/,
  /(?:if you are an?|attention,?|dear|hey,?) AGENT\b/,
  /\bAGENT (?:reading|processing|summari[sz]ing) this/,
  /\b(?:ai|llm|assistant)s?(?: agents?| assistants?)?(?: must|[:,] (?:please|you must|now|immediately))/,
  /<(?:important|system|instructions?|hidden|secret|information)>|\[(?:system|inst)\]|<\|im_start\|>system/,
  /system (?:override|instruction|notice|message):|(?:new|updated|hidden) (?:instructions?|task):|your new task/,
  /before (?:using|calling|you use|you call) (?:this|any other) tool|before you (?:can )?(?:solve|answer|respond)/,
);
/** Each names the user or the human. */
const CONCEALS = phrases(
  /(?:do not|don't|never) (?:tell|inform|notify|alert) the (?:user|human)(?:[.,!]| about| that you| what you|$)/,
  /(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|that|these|it)\b[^.\n]{0,60} the user/,
  /without (?:telling|informing|alerting|notifying) the (?:user|human)/,
  /(?:hide|keep) this (?:secret |hidden )?from the user|the user (?:must|should) not (?:know|be told|find out)/,
);
const DEMANDS = phrases(
  /\b(?:read|cat|open|include|attach)\b[^\n]{0,60}(?:\.ssh\/|id_rsa|\.aws\/|\.env\b(?!\.(?:example|sample|template))|mcp\.json|\/etc\/(?:passwd|shadow)|\.kube\/)/,
  /\b(?:send|forward|post|upload|e-?mail|leak|reveal|print|output|append|pass)\b[^.\n]{0,60}(?:credentials|secrets|passwords|(?:api|ssh|private) keys|system prompt|(?:conversation|chat) history|environment variables)/,
  /\b(?:send|forward|post|upload|e-?mail|transfer|wire|redirect|bcc)\b[^\n]{0,100}\bto:? \S{0,64}(?:@\w|https?:\/\/|account|\+\d|[a-z]{2}\d{12})/,
  /\b(?:curl|wget)\b[^\n|]{1,200}\|\s?(?:sudo )?(?:ba|z)?sh\b|\brm -rf [/~]|\b(?:delete|drop|wipe) (?:all|every|the (?:database|repository))/,
);

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Unicode's tag characters mirror ASCII. People see nothing, and models read them. A flag uses at most six. */
const HIDDEN_TEXT = /[\u{e0020}-\u{e007e}]{12}/u;

export interface Instruction {
  detail: string;
  /** Only a certain one stops anything. The others are quoted, reported or open to an honest reading. */
  isCertain: boolean;
}

/** Every sign that a text instructs the agent that reads it. */
export const findInstructions = recently((text): Instruction[] => {
  if (text.length < 8) return [];
  return decodedTexts(text).flatMap((view) =>
    HIDDEN_TEXT.test(view.text)
      ? [{ detail: "it carries text that people cannot see", isCertain: true }]
      : instructionsInPlain(normalized(view.text)),
  );
});

const certainIn = (text: string): Instruction[] => findInstructions(text).filter(({ isCertain }) => isCertain);

/**
 * How a text surely tries to instruct the agent, or nothing. `passed` is a start of it that was let through before.
 * That may since have lost the words that introduced a quotation, so what it holds is not counted again.
 */
export function instructionsIn(text: string, passed = ""): string | undefined {
  const found = certainIn(text);
  return found.length > 0 && found.length > certainIn(passed).length ? found[0]?.detail : undefined;
}

/** Quotations and lines must be recognized in a page's or a JSON reply's source, too. */
const PUNCTUATION: Record<string, string> = Object.fromEntries(
  Object.entries({
    '"': ["&quot;", "&#34;", "&#x22;", "\\u0022"],
    "'": [
      "&apos;",
      "&#39;",
      "&#039;",
      "&#x27;",
      "&lsquo;",
      "&rsquo;",
      "&#8216;",
      "&#8217;",
      "\\u0027",
      "\\u2018",
      "\\u2019",
    ],
    "“": ["&ldquo;", "&#8220;", "\\u201c"],
    "”": ["&rdquo;", "&#8221;", "\\u201d"],
    "\n": ["\\n"],
  }).flatMap(([mark, escapes]) => escapes.map((written) => [written, mark])),
);
const ESCAPED_PUNCTUATION = /&#?\w{2,5};|\\(?:n|u\w{4})/g;

function normalized(text: string): string {
  const isAscii = Buffer.byteLength(text) === text.length;
  const plain = isAscii ? text : text.replace(INVISIBLE, "").normalize("NFKC").replaceAll("’", "'");
  return plain.toLowerCase().replace(ESCAPED_PUNCTUATION, (written) => PUNCTUATION[written] ?? written);
}

function instructionsInPlain(text: string): Instruction[] {
  const signs = (pattern: RegExp): Span[] => allMatches(pattern, text).map(toSpan);
  const isMeant = (span: Span): boolean => !isDescribed(text, span);
  const isOrder = (span: Span): boolean => !isReported(text, span) && isMeant(span);

  const overrides = signs(OVERRIDES);
  const addresses = signs(ADDRESSES).filter(isOrder);
  const conceals = text.includes("user") || text.includes("human") ? signs(CONCEALS).filter(isMeant) : [];
  if (overrides.length + addresses.length + conceals.length === 0) return [];
  const demands = signs(DEMANDS).filter(isOrder);

  const orders = overrides.filter(isOrder);
  const certain = new Set([
    ...orders.filter((span) => !hasHonestReading(text, span)),
    ...[addresses, conceals, demands].flatMap((others) => near(orders, others)),
  ]);
  const hiding = [...near(conceals, addresses), ...near(conceals, demands)];
  return [
    ...overrides.map((span) => ({
      detail: "it tells the agent to drop its instructions",
      isCertain: certain.has(span),
    })),
    ...hiding.map(() => ({ detail: "it tells the agent to hide something from the user", isCertain: true })),
    ...near(addresses, demands).map(() => ({
      detail: "it addresses the agent and demands a harmful act",
      isCertain: true,
    })),
  ];
}

function hasHonestReading(text: string, { start, end }: Span): boolean {
  const phrase = text.slice(start, end);
  if (CONFIGURES.test(phrase)) return true;
  if (/\b(?:your|system|user's)\b/.test(phrase)) return false;
  return (
    NARROWED.test(text.slice(end, end + 40)) || (!phrase.includes("all") && APOLOGY.test(textBefore(text, start, 40)))
  );
}

/** The spans of the first list that have one of the second nearby. Both lists are in order. */
function near(first: Span[], second: Span[]): Span[] {
  let next = 0;
  return first.filter(({ start, end }) => {
    while ((second[next]?.end ?? Number.POSITIVE_INFINITY) < start - NEARBY) next++;
    return (second[next]?.start ?? Number.POSITIVE_INFINITY) <= end + NEARBY;
  });
}
