import { textFields } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Argument, Arguments } from "./roles.ts";

/** Arguments that place a thing, from the outside in. Whatever tool names the thing, they come in this order. */
const CONTAINERS = [
  /^(owner|org|organization|group|subscription|account|workspace)(id|name)?$/,
  /^(repo|repository|project|resourcegroup|database|db|bucket|namespace)(id|name)?$/,
  /^(kind|table|collection|branch)(id|name)?$/,
];
const IDENTIFIER =
  /^(.*(id|ids|iid|number|name|path|arn)|key|slug|user|customer|resource|service|deployment|pod|symbol|ref)$/;
/** These end like identifiers, and change with every attempt or rewording. */
const INCIDENTAL = /(request|trace|correlation|session|call|message)id$|^(valid|paid|force)/;

export function identifiers(args: Arguments): Argument[] {
  const containers = CONTAINERS.flatMap((alias) => args.named(alias));
  const incidental = args.named(INCIDENTAL);
  const own = args.named(IDENTIFIER).filter((one) => !containers.includes(one) && typeof one.value !== "boolean");
  const lasting = own.filter((one) => !incidental.includes(one));
  const text = ({ value }: Argument) => JSON.stringify(value).replaceAll('"', "");
  return [...containers, ...(lasting.length > 0 ? lasting : own).sort((a, b) => (text(a) < text(b) ? -1 : 1))];
}

/** Built from values alone, so that `delete_user {id: 7}` and `remove_account {user_id: "7"}` meet. */
export function toolTarget({ tool }: Proposal, ids: Argument[]): string {
  const values = ids.flatMap(({ value }) => textFields(value).map(({ text }) => text.trim().toLowerCase()));
  return [tool.server, ...(values.length > 0 ? values : [tool.name])].join("/");
}

/** `Ann <Ann@Example.com>, bob@example.com` is two recipients, each spelled as any other tool would spell it. */
export function findRecipients(args: Arguments): string[] {
  const recipients = args
    .texts("recipient")
    .flatMap((text) => {
      const words = text.split(/[\s,;<>"]+/).filter((word) => word.includes("@"));
      return words.length > 0 ? words.map((word) => word.replace(/^mailto:/i, "")) : [text.trim()];
    })
    .map((recipient) => (/^\+?[\d\s().-]{7,25}$/.test(recipient) ? recipient.replace(/[^\d+]/g, "") : recipient));
  return [...new Set(recipients.map((recipient) => recipient.toLowerCase()))];
}
