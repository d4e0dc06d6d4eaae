import { textsIn } from "#core/contract/json.ts";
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
/** Arguments that are named after the record that they refer to. */
const RECORDS = /^(invoice|order|transaction|paymentintent|booking|reservation|shipment|ticket|issue|incident|claim)$/;
/** These can be an amount too, so only a code such as `ch_3Nx` counts. */
const RECORDS_OR_AMOUNTS = /^(charge|payment|payout|transfer)$/;

const valueText = ({ value }: Argument): string => JSON.stringify(value).replaceAll('"', "");
const byValue = (a: Argument, b: Argument): number => (valueText(a) < valueText(b) ? -1 : 1);

export function identifiers(args: Arguments): Argument[] {
  const containers = CONTAINERS.flatMap((alias) => args.named(alias));
  const incidental = args.named(INCIDENTAL);
  const own = args.named(IDENTIFIER).filter((one) => !containers.includes(one) && typeof one.value !== "boolean");
  const lasting = own.filter((one) => !incidental.includes(one));
  return [...containers, ...(lasting.length > 0 ? lasting : own).sort(byValue)];
}

/** Built from values alone, so that `delete_user {id: 7}` and `remove_account {user_id: "7"}` meet. */
export function toolTarget({ tool }: Proposal, ids: Argument[]): string {
  const values = ids.flatMap(({ value }) => textsIn(value).map((text) => text.trim().toLowerCase()));
  return [tool.server, ...(values.length > 0 ? values : [tool.name])].join("/");
}

/**
 * What tells `refund {invoice: "INV-7"}` from the refund of another invoice. Words and amounts never count, since an agent
 * could change them to ask again. It is no part of the target, which grants and policies name.
 */
export function toolSubject(proposal: Proposal, args: Arguments): string | undefined {
  const spelled =
    (shape: RegExp) =>
    ({ value }: Argument) =>
      typeof value !== "object" && shape.test(String(value).trim());
  const references = [
    ...args.named(RECORDS).filter(spelled(/^(?=\D*\d)\S+$/)),
    ...args.named(RECORDS_OR_AMOUNTS).filter(spelled(/^[a-z]+[_-](?=\D*\d)\S+$/i)),
  ];
  return references.length > 0 ? toolTarget(proposal, references.sort(byValue)) : undefined;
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
