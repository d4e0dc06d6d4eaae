import * as z from "zod";
import { Credential } from "#crds/credential.ts";
import { Timestamp } from "#crds/scalars.ts";

export const PLACEHOLDER_PREFIX = "cb4a-placeholder-";

export const placeholderOf = ({ name }: Pick<Credential, "name">): string => PLACEHOLDER_PREFIX + name;

export const isOwnPlaceholder = (text: string): boolean =>
  text.startsWith(PLACEHOLDER_PREFIX) && Credential.shape.name.safeParse(text.slice(PLACEHOLDER_PREFIX.length)).success;

export const CredentialValue = z.discriminatedUnion("kind", [
  /** A fixed token, or the current access token of an `oauth2` entry. */
  z.object({ kind: z.literal("token"), token: z.string(), expiresAt: Timestamp.optional() }),
  z.object({
    kind: z.literal("aws"),
    accessKeyId: z.string(),
    secretAccessKey: z.string(),
    sessionToken: z.string().optional(),
  }),
  z.object({ kind: z.literal("postgres"), password: z.string() }),
  /** `problem` names the cause and the remedy, and holds no secret. `fetching` says that it has yet to be looked up. */
  z.object({ kind: z.literal("unavailable"), problem: z.string(), fetching: z.boolean().optional() }),
]);
export type CredentialValue = z.infer<typeof CredentialValue>;

/** A policy's entry with its secret, as only the operator and the sidecar ever hold it. One for each name. */
export const IssuedCredential = z.object({
  ...Credential.pick({ name: true, hosts: true, plaintext: true, header: true, queryParameter: true }).shape,
  /** As namespace/name. */
  policy: z.string(),
  value: CredentialValue,
});
export type IssuedCredential = z.infer<typeof IssuedCredential>;
