const MAX_GOAL = 2000;

/** Blocks that agents' harnesses put into the user's messages. */
const HARNESS_TAGS = [
  ...["system-reminder", "local-command-caveat", "local-command-stdout", "ide_opened_file", "ide_selection"],
  ...["environment_context", "user_instructions", "INSTRUCTIONS", "turn_aborted", "session_context", "state_snapshot"],
  ...["hook_context", "environment_details"],
];
const OPENING_TAG = new RegExp(`<(${HARNESS_TAGS.join("|")})>`, "g");
const HARNESS_LINE = /^(# AGENTS\.md instructions.*|\[Request interrupted by user( for tool use)?\])$/gm;
/** What Claude Code says in the user's name when it has loaded a tool or a skill, and Gemini CLI when a turn stalls. */
const HARNESS_MESSAGE = /^(Tool loaded\.$|Base directory for this skill: |(System: )?Please continue\.$)/;

function withoutHarness(message: string): string {
  let [words, from] = ["", 0];
  OPENING_TAG.lastIndex = 0;
  for (let tag = OPENING_TAG.exec(message); tag; tag = OPENING_TAG.exec(message)) {
    const closing = `</${tag[1]}>`;
    const end = message.indexOf(closing, tag.index);
    if (end === -1) break;
    words += message.slice(from, tag.index);
    from = end + closing.length;
    OPENING_TAG.lastIndex = from;
  }
  const rest = (words + message.slice(from)).replace(HARNESS_LINE, "").trim();
  return HARNESS_MESSAGE.test(rest) ? "" : rest;
}

/** What the user really said. The first of it names a conversation. */
export const userWords = (messages: string[]): string[] => messages.map(withoutHarness).filter(Boolean);

export const goalIn = (words: string[]): string | undefined => words.at(-1)?.slice(0, MAX_GOAL);
