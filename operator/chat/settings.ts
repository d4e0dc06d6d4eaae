import * as z from "zod";
import type { Route } from "#crds/policy.ts";

const Url = z.url({ protocol: /^https?$/ });

export const Person = z.strictObject({
  /** A Mattermost user name, a Matrix id, a Slack member id, or any name for a webhook. */
  id: z.string().min(1),
  /** Who they are to Kubernetes. With neither, they are told and cannot decide. */
  user: z.string().optional(),
  groups: z.array(z.string()).optional(),
});
export type Person = z.infer<typeof Person>;

const common = {
  name: z.string().regex(/^[a-z0-9]([a-z0-9-]{0,40}[a-z0-9])?$/, "expected lower-case letters, digits and '-'"),
  url: Url,
  people: z.array(Person).min(1).max(20),
  /** Whether it is told where no policy names a receiver. */
  default: z.boolean().optional(),
  /** The Secret that the chart mounts for it. */
  secretName: z.string(),
};

export const ReceiverSettings = z.discriminatedUnion("type", [
  /** `callbackUrl` is where Mattermost reaches the operator's callback port. */
  z.strictObject({ ...common, type: z.literal("mattermost"), callbackUrl: Url }),
  z.strictObject({ ...common, type: z.literal("matrix") }),
  z.strictObject({ ...common, type: z.literal("slack"), url: Url.default("https://slack.com/api") }),
  z.strictObject({ ...common, type: z.literal("webhook") }),
]);
export type ReceiverSettings = z.infer<typeof ReceiverSettings>;

export const routesOrDefault = (routes: Route[], receivers: ReceiverSettings[]): Route[] =>
  routes.length > 0 ? routes : receivers.flatMap((receiver) => (receiver.default ? { receiver: receiver.name } : []));
