import type { Decision } from "#core/contract/decision.ts";
import { type Json, stringifyJson } from "#core/contract/json.ts";
import { resolveArguments } from "#core/decide/decide.ts";
import { messagePreview } from "#core/decide/message.ts";
import { finishPreview, type PreviewDraft } from "#core/decide/preview.ts";
import { gistOf, type Returned } from "#core/detect/sequence.ts";
import { readPush } from "#core/effect/http/git.ts";
import { httpProposal } from "#core/effect/http/http.ts";
import type { Policies } from "#core/policy/policies.ts";
import { pushPreview } from "../protocols/git/preview.ts";
import { inspectPush } from "../protocols/git/push.ts";
import { grpcContent, type Sample, uploadContent } from "../protocols/http/upload.ts";
import { isTooDense, readIds, resultText } from "../protocols/mcp/messages.ts";
import { findInstructions, maskTexts } from "../protocols/model/screen-texts.ts";
import { parseEvent, withBytes } from "../protocols/sse.ts";
import { decideApart, presentCall, questionsApart, scanApart } from "./judging.ts";
import { parseBody, parseSparse } from "./parsing.ts";

/** All that may run on the worker. Each is a pure function of its input and the policies, on whichever thread. */
const JOBS = {
  // Reading a request or a result.
  json: parseBody,
  sparseJson: parseSparse,
  ids: readIds,
  httpProposal,
  upload: ({ sample, why }: { sample: Sample; why: string }) => uploadContent(sample, why),
  grpc: grpcContent,
  push: ({ bytes, truncated }: PushBytes) => inspectPush(readPush(bytes), bytes, truncated),
  isTooDense,
  event: (raw: Buffer) => (isTooDense(raw) ? undefined : { message: withBytes(parseEvent(raw).message) }),
  // Screening a model's history.
  instructions: findInstructions,
  masks: maskTexts,
  serialize: (request: Json) => Buffer.from(stringifyJson(request)),
  // Judging a call.
  decide: decideApart,
  questions: questionsApart,
  arguments: resolveArguments,
  present: presentCall,
  pushPreview: ({ bytes, truncated }: PushBytes) => pushPreview(readPush(bytes), bytes, truncated),
  preview: ({ draft, decision, at }: { draft?: PreviewDraft; decision: Decision; at: Date }) =>
    finishPreview(draft ?? messagePreview(decision), decision, at),
  // Scanning a result.
  scan: scanApart,
  resultText,
  gist: (returned: Returned, { ruleset }: Policies) => gistOf(returned, ruleset.formats),
  stringify: ({ value }: { value: Json }) => stringifyJson(value),
} satisfies Record<string, (input: never, policies: Policies) => unknown>;

interface PushBytes {
  bytes: Buffer;
  truncated: boolean;
}

export type JobName = keyof typeof JOBS;
export type Input<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type Output<Name extends JobName> = ReturnType<(typeof JOBS)[Name]>;

export const runJob = (job: string, input: unknown, policies?: Policies): unknown =>
  JOBS[job as JobName](input as never, policies as Policies);
