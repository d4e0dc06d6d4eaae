import * as z from "zod";
import { Timestamp } from "./scalars.ts";

const Labels = z.record(z.string(), z.string());
export type Labels = z.infer<typeof Labels>;

/** The part of Kubernetes' metadata that CB4A reads. The rest passes through. */
export const ObjectMeta = z.looseObject({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.int().optional(),
  creationTimestamp: Timestamp.nullish(),
  labels: Labels.optional(),
  annotations: Labels.optional(),
  deletionTimestamp: Timestamp.nullish(),
  ownerReferences: z
    .array(
      z.looseObject({ apiVersion: z.string(), kind: z.string(), name: z.string(), controller: z.boolean().optional() }),
    )
    .optional(),
  managedFields: z
    .array(
      z.looseObject({
        manager: z.string().optional(),
        time: Timestamp.optional(),
        subresource: z.string().optional(),
        fieldsV1: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .optional(),
});
export type ObjectMeta = z.infer<typeof ObjectMeta>;

export const LabelSelector = z.strictObject({
  matchLabels: Labels.optional().describe("Labels that must all be present with these values."),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string().describe("The label's key."),
        operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]).describe("How the key relates to the values."),
        values: z.array(z.string()).optional().describe("Required for In and NotIn, and absent otherwise."),
      }),
    )
    .optional()
    .describe("Requirements that must all hold."),
});
export type LabelSelector = z.infer<typeof LabelSelector>;

export const Condition = z.strictObject({
  type: z.string().describe("The aspect that this condition reports."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether it holds."),
  reason: z.string().describe("Why, as one CamelCase word."),
  message: z.string().describe("Why, as a sentence."),
  lastTransitionTime: Timestamp.describe("When the status last changed."),
  observedGeneration: z.int().optional().describe("The generation that this condition was worked out from."),
});
export type Condition = z.infer<typeof Condition>;

/** CEL rules that the API server itself holds a field to, each with its message. */
export const validations = (rules: Record<string, string>) => ({
  "x-kubernetes-validations": Object.entries(rules).map(([message, rule]) => ({ rule, message })),
});

/** A rule that uses `oldSelf` is skipped when its own field is set or removed, so it goes on the parent. */
export const writtenOnce = (field: string): string =>
  `!has(oldSelf.${field}) || (has(self.${field}) && self.${field} == oldSelf.${field})`;

export const Conditions = z
  .array(Condition)
  .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] });
