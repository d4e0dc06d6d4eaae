import { AGE, type Listing } from "./listing.ts";

export const POLICY_LISTING: Listing = {
  shortNames: ["cb4ap"],
  columns: [
    { name: "Mode", type: "string", jsonPath: ".status.mode" },
    { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: "Pods", type: "integer", jsonPath: ".status.pods" },
    { name: "Sidecars", type: "integer", jsonPath: ".status.sidecars" },
    { name: "Owner", type: "string", jsonPath: ".status.owner" },
    { name: "Drifted", type: "string", jsonPath: '.status.conditions[?(@.type=="Drifted")].status' },
    { name: "Overrides", type: "string", jsonPath: ".spec.override.policyName" },
    AGE,
  ],
};
