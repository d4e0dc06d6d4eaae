import { type Decision, isGated } from "#core/contract/decision.ts";
import { type Json, textFields } from "#core/contract/json.ts";
import { count, wordList } from "#core/contract/text.ts";
import { Arguments } from "#core/effect/tool/roles.ts";
import { findRecipients } from "#core/effect/tool/target.ts";
import type { PreviewPart } from "#crds/preview.ts";
import { Mask } from "./mask.ts";
import type { PreviewDraft } from "./preview.ts";

type Label = PreviewPart["label"];

/** What tools and APIs call the parts of a message, in lower case and without punctuation. */
const FIELD_NAMES: [Label, string][] = [
  ["From", "from sender"],
  ["To", "to recipient recipients torecipients toaddresses toemail channel channelid chatid roomid phonenumber"],
  ["Cc", "cc ccrecipients ccaddresses"],
  ["Bcc", "bcc bccrecipients bccaddresses"],
  ["Subject", "subject title"],
  ["Text", "text body message content comment textbody bodytext markdown"],
  ["HTML", "html htmlbody bodyhtml htmlcontent"],
];
const LABELS = new Map(FIELD_NAMES.flatMap(([label, names]) => wordList(names).map((name) => [name, label] as const)));
const RECIPIENTS: Label[] = ["To", "Cc", "Bcc"];
const WORDING: Label[] = ["Subject", "Text", "HTML"];
/** Inside a part, these hold its value, as in `to[0].emailAddress.address` and `content[0].value`. */
const WRAPPERS = new Set(wordList("email emailaddress address value data"));

/** Whether the call sends words that a person could read as a message. */
export function isMessage(decision: Decision): boolean {
  if (!decision.effects.some((effect) => effect.class === "send" && isGated(effect))) return false;
  const fields = messageFields(decision, decision.arguments);
  return WORDING.some((label) => fields.has(label));
}

/** Every field that goes by a part's name is shown, so that a harmless one cannot stand in for the one that counts. */
export function messagePreview(decision: Decision): PreviewDraft {
  const given = messageFields(decision, decision.arguments);
  const recipients = findRecipients(new Arguments({ to: RECIPIENTS.flatMap((label) => given.get(label) ?? []) }));
  // A field's name can be all that tells a secret, so the arguments are redacted while they still have their names.
  const fields = messageFields(decision, new Mask(decision, recipients).arguments.value);
  const others = fields.get(undefined)?.length;
  return {
    source: "Message",
    parts: FIELD_NAMES.map(([label]) => ({ label, texts: fields.get(label) ?? [] })),
    notes: others ? [`The arguments hold ${count(others, "more value")}.`] : [],
    recipients,
  };
}

function messageFields({ proposal }: Decision, args: Json): Map<Label | undefined, string[]> {
  const message = proposal.protocol === "http" ? (args as { body?: Json }).body : args;
  const fields = new Map<Label | undefined, string[]>();
  for (const { path, text } of textFields(message ?? null)) {
    const label = labelOf(path);
    const texts = fields.get(label) ?? [];
    texts.push(text);
    fields.set(label, texts);
  }
  return fields;
}

function labelOf(path: string): Label | undefined {
  const names = path.split(".").map((key) => key.toLowerCase().replace(/[^a-z]/g, ""));
  return LABELS.get(names.findLast((name) => !WRAPPERS.has(name)) ?? "");
}
