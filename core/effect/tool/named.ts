import type { Effect } from "#core/contract/effect.ts";
import { textsIn } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import { fileEffect } from "../files.ts";
import { classifyPath } from "../paths.ts";
import type { Classification } from "./classify.ts";
import type { Verb } from "./find-verb.ts";
import type { Arguments } from "./roles.ts";
import { TOOL_RULES } from "./rules.ts";
import { findRecipients, identifiers, toolSubject, toolTarget } from "./target.ts";
import { splitWords } from "./verbs.ts";

const FILE_ACTIONS = { read: "read", write: "write", destroy: "delete" } as const;
const REMOTE_STORES = /^(bucket|container|share|drive|account|owner)(id|name)?$/;

/** The effects of a tool that does what its name says, to what its arguments name. */
export function namedEffects(
  proposal: Proposal,
  args: Arguments,
  classification: Classification,
  verb?: Verb,
): Effect[] {
  const { tool, host } = proposal;
  const words = splitWords(tool.name);
  const ids = identifiers(args);
  const recipients = findRecipients(args);
  const target = toolTarget(proposal, ids);
  // Whatever it is called, a tool that takes a recipient and a message can send one.
  const delivers =
    args.named(/^(to|cc|bcc|recipients?)$/).length > 0 && args.named(/^(body|message|subject)$/).length > 0;
  const effectClass = delivers && classification.class === "read" ? "send" : classification.class;
  const addressing =
    effectClass === "send" ? args.as("recipient") : effectClass === "read" ? [...ids, ...args.as("recipient")] : [];
  const act = words.join(" ") || tool.name;
  const effect: Effect = {
    class: effectClass,
    host,
    target,
    summary: ids.length > 0 ? `${act} ${target.slice(tool.server.length + 1)}` : act,
    reversible: effectClass === "read" || effectClass === "write",
    text: textsIn(proposal.arguments ?? {}).join("\n"),
    payload: args.textFieldsWithout(addressing),
    ruleMatches: classification.ruleMatches,
    decidedBy: effectClass === classification.class ? classification.decidedBy : "its recipient and message",
    tool: tool.name,
  };

  if (effectClass === "send" && recipients.length > 0) {
    return recipients.map((recipient) => ({ ...effect, target: recipient, summary: `${act} to ${recipient}` }));
  }
  if (args.has("repository")) {
    const commits = effectClass === "write" && args.has("path") && args.has("content");
    return [commits ? { ...effect, ruleMatches: [...effect.ruleMatches, { rule: TOOL_RULES.sharedCode }] } : effect];
  }
  const files = fileEffects(effect, args, words, verb);
  if (files.length > 0) return files;
  const site = fetchedSite(effect, args);
  const subject = ids.length > 0 || site.target ? undefined : toolSubject(proposal, args);
  return [{ ...effect, ...site, ...(subject && { subject }) }];
}

/** A file is judged by its path, the same for an editor tool as for a shell command. */
function fileEffects(effect: Effect, args: Arguments, words: string[], act?: Verb): Effect[] {
  const action = FILE_ACTIONS[effect.class as keyof typeof FILE_ACTIONS];
  const isFileTool = args.isDeclared("path") || words.some((word) => WORDS.files.has(word));
  if (!action || !args.has("path") || args.named(REMOTE_STORES).length > 0 || (action === "delete" && !isFileTool))
    return [];
  const recursive =
    words.some((word) => /^(directory|dir|folder|tree)$/.test(word)) ||
    args.named(/^recursive/).some(({ value }) => value !== false);
  const payload = args.textFieldsWithout(args.as("path"));
  const content = action === "write" ? args.texts("content").join("\n") : undefined;
  return args.as("path").flatMap(({ name, value }) => {
    const isSource = /^(source|src)/i.test(name) && !/^(move|mv|rename)$/.test(act?.verb ?? "");
    return [value]
      .flat()
      .filter((path) => typeof path === "string" && (isFileTool || /[/.~]/.test(path)) && !path.includes("://"))
      .map((path) => fileEffect(isSource && action === "write" ? "read" : action, String(path), { content, recursive }))
      .map((file) => ({
        ...file,
        // A tool that says it deletes is taken at its word, unless the file is plainly scratch.
        class: action === "delete" && classifyPath(file.target) !== "scratch" ? "destroy" : file.class,
        host: effect.host,
        text: effect.text,
        payload,
        decidedBy: effect.decidedBy,
        ruleMatches: [...file.ruleMatches, ...effect.ruleMatches],
      }));
  });
}

/** A tool that is given a URL acts on that site. */
function fetchedSite(effect: Effect, args: Arguments): Partial<Effect> {
  const url = args.texts("url").find((text) => /^https?:/i.test(text) && URL.canParse(text));
  if (!url) return {};
  const { host, hostname, pathname } = new URL(url);
  return { host: effect.host || hostname, target: host + pathname, summary: `${effect.summary} ${host}${pathname}` };
}
