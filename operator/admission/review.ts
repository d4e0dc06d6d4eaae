import type { RequestHandler } from "express";
import * as z from "zod";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import type { UserInfo } from "#kube/resources.ts";

const AdmissionReview = z.object({
  request: z.looseObject({
    uid: z.string(),
    operation: z.enum(["CREATE", "UPDATE", "DELETE"]),
    userInfo: z.looseObject({ username: z.string() }),
  }),
});

export interface Admission<Item> {
  operation: "CREATE" | "UPDATE" | "DELETE";
  namespace: string;
  subResource?: string;
  userInfo: UserInfo;
  dryRun?: boolean;
  /** Null on deletion. */
  object: Item;
  /** Null on creation. */
  oldObject: Item | null;
}

export type PatchStep = { op: "add"; path: string; value: unknown };

export interface Admitted {
  patch?: PatchStep[];
  warnings?: string[];
}

/** It refuses by throwing `InvalidInput`. Any other failure is left to the webhook's failure policy. */
export type Admit<Item> = (admission: Admission<Item>) => Admitted | Promise<Admitted>;

export function webhook<Item>(admit: Admit<Item>): RequestHandler {
  return async ({ body }, reply) => {
    const { request } = parseInput(AdmissionReview, body);
    let response: object;
    try {
      const { patch = [], warnings } = await admit(request as unknown as Admission<Item>);
      const changes = patch.length > 0 && {
        patchType: "JSONPatch",
        patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
      };
      response = { allowed: true, warnings, ...changes };
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      response = { allowed: false, status: { code: 403, reason: "Forbidden", message: error.message } };
    }
    reply.json({
      apiVersion: "admission.k8s.io/v1",
      kind: "AdmissionReview",
      response: { uid: request.uid, ...response },
    });
  };
}

export function annotate({ metadata }: { metadata: { annotations?: object } }, name: string, value: string): PatchStep {
  return { op: "add", path: "/metadata/annotations", value: { ...metadata.annotations, [name]: value } };
}
