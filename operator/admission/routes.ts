import express, { Router } from "express";
import type { ToolApproval } from "#crds/approval.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import type { Pod } from "#kube/pod.ts";
import type { Services } from "../services.ts";
import { refuseBypass } from "./bypass.ts";
import { admitDecision } from "./decisions.ts";
import { injectSidecar } from "./inject.ts";
import { admitPolicy } from "./policies.ts";
import { webhook } from "./review.ts";

/** A review holds an object twice, and etcd takes objects of up to 1.5 MiB. */
const MAX_BODY = "4mb";

export function admissionRoutes(services: Services): Router {
  return Router()
    .use("/admit", express.json({ limit: MAX_BODY }))
    .post(
      "/admit/inject",
      webhook<Pod>((admission) => injectSidecar(services, admission)),
    )
    .post("/admit/bypass", webhook<Pod>(refuseBypass))
    .post(
      "/admit/decisions",
      webhook<ToolApproval>((admission) => admitDecision(services, admission)),
    )
    .post(
      "/admit/policies",
      webhook<Cb4aPolicy>((admission) => admitPolicy(services, admission)),
    );
}
