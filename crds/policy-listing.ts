import { AGE, type Listing } from "./listing.ts";

export const POLICY_LISTING: Listing = {
  shortNames: ["cb4ap"],
  columns: [
    { name: "Mode", type: "string", jsonPath: ".spec.mode" },
    { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: "Overrides", type: "string", jsonPath: ".spec.override.policyName" },
    AGE,
  ],
};
