import * as z from "zod";
import { Timestamp } from "#crds/scalars.ts";

export const Check = z.object({
  name: z.string(),
  ok: z.boolean(),
  /** Set where all works, and something deserves a look. */
  warning: z.boolean().optional(),
  message: z.string(),
  /** For a check that fails or warns: what to do about it. */
  fix: z.string().optional(),
});
export type Check = z.infer<typeof Check>;

/** What only the operator can see. Its leader keeps this in a ConfigMap, which `doctor` reads. */
export const HealthReport = z.object({
  at: Timestamp,
  sidecarImage: z.string(),
  /** For pods whose labels do not choose. The first release does not report it. */
  capture: z.string().optional(),
  /** Absent where the node agent is not installed. */
  nodeAgentNamespace: z.string().optional(),
  audit: z.boolean(),
  checks: z.array(Check),
});
export type HealthReport = z.infer<typeof HealthReport>;

export const passed = (name: string, message: string): Check => ({ name, ok: true, message });
export const warned = (name: string, message: string, fix: string): Check => ({
  ...passed(name, message),
  warning: true,
  fix,
});
export const failed = (name: string, message: string, fix: string): Check => ({ name, ok: false, message, fix });
