import type { RuleMatch } from "#core/contract/effect.ts";
import type { EffectClass } from "#crds/scalars.ts";
import type { Verb } from "./find-verb.ts";
import { TOOL_RULES } from "./rules.ts";
import { wordSet } from "./verbs.ts";

/** What is changed matters as much as the verb: creating a note is a write, and creating a payment is not. */
const AUTHORITY = wordSet(`permission role rolebinding rbac iam acl privilege collaborator member membership admin owner
  ownership token credential password secret certificate webhook hook protection sso mfa oauth apikey entitlement`);
const MONEY =
  wordSet(`payment payout charge refund invoice order purchase transaction transfer trade booking reservation
  subscription billing fund insurance`);
const MESSAGES = wordSet(`email mail message sms tweet post comment reply notification invitation invite announcement
  discussion issue ticket review gist pr mr`);
const INFRASTRUCTURE = wordSet(`cluster deployment pod container vm vmss instance server namespace helm kubernetes k8s
  terraform stack infrastructure dns firewall network vpc subnet gateway bucket volume disk database lambda pipeline
  workflow runner environment release production prod service daemon db webapp vault`);
const OPERATIONS_VERBS = wordSet(`deploy scale provision restart reboot rollback cordon uncordon upgrade install migrate
  promote demote trigger rerun release`);
const SECRETS = wordSet("secret password credential kubeconfig apikey passphrase");
/** With these, what is read is about secrets, and holds none. */
const ABOUT_SECRETS = wordSet("scanning policy metadata random report");
const TOKEN_KINDS = wordSet("access session auth authorization refresh identity federation bearer api");
const KEY_KINDS = wordSet("api ssh deploy access private signing gpg account");

export interface Classification {
  class: EffectClass;
  ruleMatches: RuleMatch[];
}

const singular = (word: string): string => word.replace(/(?<!s)s$/, "");

/** The class of an operation on the things that `words` name. */
export function classifyAct(operation: Verb | undefined, words: string[]): Classification {
  const nouns = words.map(singular);
  const about = (subjects: ReadonlySet<string>) => nouns.some((noun) => subjects.has(noun));
  const follows = (firsts: ReadonlySet<string>, second: string) =>
    nouns.some((noun, index) => noun === second && firsts.has(nouns[index - 1] ?? ""));
  const plain = (effectClass: EffectClass): Classification => ({ class: effectClass, ruleMatches: [] });
  const aboutKeys = follows(KEY_KINDS, "key");

  if (!operation || operation.class === "run") return plain("unknown");
  if (operation.class === "read") {
    const getsToken =
      nouns.at(-1) === "token" && follows(TOKEN_KINDS, "token") && operation.verb === "get" && words.includes("get");
    const isSecret = about(SECRETS) || getsToken || (aboutKeys && about(wordSet("private api")));
    const revealed = isSecret && !about(ABOUT_SECRETS);
    return revealed ? { class: "read", ruleMatches: [{ rule: TOOL_RULES.secretRead }] } : plain("read");
  }
  // Handing a conversation over moves no money.
  if (operation.verb === "transfer" && about(wordSet("human agent"))) return plain("write");
  if (operation.class !== "write") return plain(operation.class);

  if (about(AUTHORITY) || aboutKeys) return plain("privilege");
  if (about(MONEY) && !/^(mark|label|tag|export|generate|sort)$/.test(operation.verb)) return plain("spend");
  if (operation.verb === "merge" && !about(wordSet("file pdf cell document table"))) {
    return { class: "write", ruleMatches: [{ rule: TOOL_RULES.sharedCode }] };
  }
  const published = about(MESSAGES) || follows(wordSet("pull merge"), "request");
  if (
    published &&
    /^(create|add|submit|new|open|make|write|schedule)$/.test(operation.verb) &&
    !nouns.includes("draft")
  ) {
    return plain("send");
  }
  if ((about(INFRASTRUCTURE) && operation.verb !== "generate") || OPERATIONS_VERBS.has(operation.verb)) {
    return { class: "write", ruleMatches: [{ rule: TOOL_RULES.infrastructure }] };
  }
  return plain("write");
}
