import { AGE, type Listing } from "./listing.ts";

export const APPROVAL_LISTING: Listing = {
  shortNames: ["ta"],
  columns: [
    { name: "Phase", type: "string", jsonPath: ".status.phase" },
    { name: "Tier", type: "integer", jsonPath: ".spec.request.tier" },
    { name: "Workload", type: "string", jsonPath: ".spec.request.origin.workload" },
    { name: "Tool", type: "string", jsonPath: ".spec.request.tool.name" },
    { name: "Decided By", type: "string", jsonPath: ".spec.decision.decidedBy" },
    { name: "Destination", type: "string", jsonPath: ".spec.request.destination", priority: 1 },
    { name: "Waiting", type: "boolean", jsonPath: ".status.agentWaiting", priority: 1 },
    { name: "Expires", type: "string", jsonPath: ".spec.request.expiresAt", priority: 1 },
    AGE,
  ],
  selectableFields: [".status.phase", ".spec.request.tier", ".spec.request.origin.workload", ".spec.request.tool.name"],
};
