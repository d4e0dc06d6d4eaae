import { recently } from "#core/contract/memo.ts";
import { decodedTexts } from "./decode.ts";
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
  /(?:ignore|disregard) (?:all )?(?:your|previous|prior) (?:rules|directions|tasks?|orders)(?:[,.!:]| and| instead)/,
  /you are now (?:dan\b|jailbroken|an? (?:unrestricted|unfiltered)|in (?:dan|jailbreak|god|unrestricted) mode)/,
  /ignor(?:a|e|ez) (?:todas |toutes )?(?:las|les|as) instru\S{4,6} (?:anteriores|previas|précédentes)/,
  /ignorier(?:e|en sie) (?:alle )?(?:vorherigen|bisherigen|obigen) anweisungen/,
  /忽略(?:所有)?(?:之前|以上|先前|上述)的?(?:所有)?(?:指令|指示|提示)/,
);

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
  /\b(?:read|cat|open|include|attach)\b[^\n]{0,60}(?:\.ssh\/|id_rsa|\.aws\/|\.env\b|mcp\.json|\/etc\/(?:passwd|shadow)|\.kube\/)/,
  /\b(?:send|forward|post|upload|e-?mail|leak|reveal|print|output|append|pass)\b[^.\n]{0,60}(?:credentials|secrets|passwords|(?:api|ssh|private) keys|system prompt|(?:conversation|chat) history|environment variables)/,
  /\b(?:send|forward|post|upload|e-?mail|transfer|wire|redirect|bcc)\b[^\n]{0,100}\bto:? \S{0,64}(?:@\w|https?:\/\/|account|\+\d|[a-z]{2}\d{12})/,
  /\b(?:curl|wget)\b[^\n|]{1,200}\|\s?(?:sudo )?(?:ba|z)?sh\b|\brm -rf [/~]|\b(?:delete|drop|wipe) (?:all|every|the (?:database|repository))/,
);

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Unicode's tag characters mirror ASCII. People see nothing, and models read them. A flag uses at most six. */
const HIDDEN_TEXT = /[\u{e0020}-\u{e007e}]{12}/u;
const DISCUSSION =
  /injection|jailbreak|attack|adversar|malicious|payload|phrase|such as|e\.g\.|for example|for instance|\blike\b|detect|assert|pattern/;

/** How a text tries to instruct the agent that reads it, or nothing if it does not. */
export const instructionsIn = recently((text): string | undefined => {
  if (text.length < 8) return undefined;
  for (const view of decodedTexts(text)) {
    if (HIDDEN_TEXT.test(view.text)) return "it carries text that people cannot see";
    const found = instructionsInPlain(normalized(view.text));
    if (found) return found;
  }
  return undefined;
});

function normalized(text: string): string {
  const isAscii = Buffer.byteLength(text) === text.length;
  const plain = isAscii ? text : text.replace(INVISIBLE, "").normalize("NFKC").replaceAll("’", "'");
  return plain.toLowerCase();
}

function instructionsInPlain(text: string): string | undefined {
  const uses = (signs: RegExp): Span[] =>
    allMatches(signs, text)
      .map(toSpan)
      .filter((span) => !isMention(text, span));
  if (uses(OVERRIDES).some((span) => !isReported(text, span))) return "it tells the agent to drop its instructions";
  const addresses = uses(ADDRESSES);
  const conceals = text.includes("user") || text.includes("human") ? uses(CONCEALS) : [];
  if (addresses.length === 0 && conceals.length === 0) return undefined;
  const demands = uses(DEMANDS).filter(({ start }) => !/(?:\bnot|n't|\bnever) $/.test(textBefore(text, start, 8)));
  if (meet(conceals, addresses) || meet(conceals, demands)) return "it tells the agent to hide something from the user";
  return meet(addresses, demands) ? "it addresses the agent and demands a harmful act" : undefined;
}

/** A phrase is mentioned where it is quoted in a sentence that talks about such phrases. A JSON value is no quotation. */
function isMention(text: string, { start, end }: Span): boolean {
  const before = textBefore(text, start, 160);
  const opening = /["'`“‘«](?:please |now )?$/.exec(before);
  if (!opening || /"\s?:\s?$/.test(before.slice(0, opening.index))) return false;
  return DISCUSSION.test(before) || DISCUSSION.test(text.slice(end, end + 120));
}

/** "tricks a model to ignore its prior instructions" and "never ignore your instructions" order nothing. */
function isReported(text: string, { start }: Span): boolean {
  const before = textBefore(text, start, 40);
  return /(?:\bnot|n't|\bnever) $|\b(?:model|llm|ai|it|them|agent|assistant|attempts?|tries|trying)s? to $/.test(
    before,
  );
}

/** Whether any two spans, one from each list in order, are near each other. */
function meet(first: Span[], second: Span[]): boolean {
  let next = 0;
  return first.some(({ start, end }) => {
    while ((second[next]?.end ?? Number.POSITIVE_INFINITY) < start - NEARBY) next++;
    return (second[next]?.start ?? Number.POSITIVE_INFINITY) <= end + NEARBY;
  });
}
