import * as z from "zod";
import { ToolApproval } from "./approval.ts";
import { APPROVAL_LISTING } from "./approval-listing.ts";
import { Cb4aFreeze, FREEZE_LISTING } from "./freeze.ts";
import type { Listing } from "./listing.ts";
import { APPROVALS, FREEZES, GROUP, POLICIES, VERSION } from "./names.ts";
import { Cb4aPolicy } from "./policy.ts";
import { POLICY_LISTING } from "./policy-listing.ts";

type Schema = z.core.JSONSchema.BaseSchema;

/** The keywords that mean the same to JSON Schema and to the API server. */
const SHARED_KEYWORDS = new Set([
  ...["description", "type", "enum", "format", "pattern", "required"],
  ...["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"],
]);

/** The API server owns these three, and allows a definition to say almost nothing about them. */
const ENVELOPE: Record<string, Schema> = {
  apiVersion: { type: "string", description: "The version of this object's schema." },
  kind: { type: "string", description: "The kind of this object." },
  metadata: { type: "object" },
};

export function customResourceDefinitions() {
  return [
    definition(POLICIES, Cb4aPolicy, POLICY_LISTING),
    definition(APPROVALS, ToolApproval, APPROVAL_LISTING),
    definition(FREEZES, Cb4aFreeze, FREEZE_LISTING),
  ];
}

function definition(names: { kind: string; plural: string; singular: string }, resource: z.ZodType, listing: Listing) {
  const { $schema: _dialect, properties, required = [], ...root } = z.toJSONSchema(resource, { io: "input" });
  const schema = {
    ...root,
    required: required.filter((name) => !(name in ENVELOPE)),
    properties: { ...properties, ...ENVELOPE },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${names.plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { ...names, listKind: `${names.kind}List`, shortNames: listing.shortNames, categories: ["cb4a"] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: listing.columns,
          selectableFields: listing.selectableFields?.map((jsonPath) => ({ jsonPath })),
          schema: { openAPIV3Schema: structural(schema, names.kind) },
        },
      ],
    },
  };
}

/** JSON Schema as Kubernetes takes it. What has no structural form is an error, so no check is lost in silence. */
export function structural(schema: Schema, path: string): Schema {
  const { properties, items, additionalProperties, propertyNames: _alwaysStrings, ...rest } = schema;
  const result = scalarKeywords(rest, path);
  if (properties) {
    const fields = Object.entries(properties).map(([name, field]) => [
      name,
      structural(field as Schema, `${path}.${name}`),
    ]);
    result.properties = Object.fromEntries(fields);
  } else if (typeof additionalProperties === "object") {
    result.additionalProperties = structural(additionalProperties, `${path}.*`);
  }
  if (items) result.items = structural(items as Schema, `${path}[]`);
  return result;
}

function scalarKeywords({ const: only, ...keywords }: Schema, path: string): Schema {
  const foreign = Object.keys(keywords).find((name) => !SHARED_KEYWORDS.has(name) && !name.startsWith("x-kubernetes-"));
  if (foreign) throw new Error(`${path}: a custom resource's schema cannot use "${foreign}"`);
  if (!keywords.type) throw new Error(`${path}: every field of a custom resource needs one type`);

  const result: Schema = {
    description: keywords.description,
    ...keywords,
    ...(only !== undefined && { enum: [only] }),
  };
  if (result.type === "number" && result.enum?.every(Number.isInteger)) result.type = "integer";
  if (result.format === "date-time") delete result.pattern;
  if (result.minimum === Number.MIN_SAFE_INTEGER) delete result.minimum;
  if (result.maximum === Number.MAX_SAFE_INTEGER) delete result.maximum;
  return result;
}
