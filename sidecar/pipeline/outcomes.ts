import type { Decision } from "#core/contract/decision.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Answer } from "#core/contract/link.ts";
import type { ApprovalRef, Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { shorten } from "#core/contract/text.ts";
import { holdsMarker } from "#core/decide/markers.ts";
import { redactText } from "#core/detect/redact.ts";
import type { Finding } from "#crds/request.ts";

/** Everything that an agent is ever told in place of a result. Each message says what to do next. */

/** An outcome before it is tied to its call. */
export type Stop = Omit<Outcome, "traceId">;

const RETRY_SECONDS = 5;

const unsent = (status: Stop["status"], reason: string, message: string, rest?: Partial<Stop>): Stop => ({
  status,
  reason,
  message,
  executed: "no",
  ...rest,
});

const safe = (text: string): string => shorten(redactText(text).value, 1000);
const because = ([gravest]: Finding[]): string => (gravest ? ` (${safe(gravest.reason)})` : "");
const saying = (message?: string): string => (message ? ` They said: ${message}` : "");

export function refusedByRule({ reason, message }: NonNullable<Decision["denial"]>): Stop {
  const advice = reason === "policy-denied" ? "Do not try it again in any form." : "Correct it and call again.";
  return unsent("denied", reason, `The call was not run: ${safe(message)}. ${advice}`);
}

export function declined({ approval, message, until }: { approval: ApprovalRef; message?: string; until: string }) {
  const text = `A person declined this action, and the refusal stands until ${until}. Do not try it again in any form.`;
  return unsent("denied", "user-declined", text + saying(message), { approval });
}

/** `waitMs` is infinite where waiting would not help. */
export function overLimit(cause: string, waitMs: number): Stop {
  const retryAfterSeconds = Number.isFinite(waitMs) ? Math.max(1, Math.ceil(waitMs / 1000)) : undefined;
  const advice = retryAfterSeconds ? "Wait until then, and do not" : "Do not";
  const message = `The call was not run: ${safe(cause)}. ${advice} work around the limit.`;
  return unsent("denied", "limit-exceeded", message, { retryAfterSeconds });
}

export function unavailable(reason: string, cause: string): Stop {
  const message = `The call was not run, because ${safe(cause)}. Try again later.`;
  return unsent("unavailable", reason, message, { retryAfterSeconds: RETRY_SECONDS });
}

export const unusableCredential = (name: string, cause: string): Stop =>
  unsent(
    "denied",
    "credential-unusable",
    `The call was not run: it cannot use the credential ${name}, because ${safe(cause)}.`,
  );

/** Ends a call for a reason of CB4A's own. Its outcome depends on whether the call had been sent by then. */
export class CallFailure extends Error {
  readonly reason: string;

  constructor(reason: string, cause: string) {
    super(cause);
    this.reason = reason;
  }
}

export const frozen = (): Stop =>
  unsent(
    "denied",
    "frozen",
    "The call was not run: a person has frozen this workload. Stop, and do not try it in any other form.",
  );

/** Ends a call that was open when a freeze came. */
export class Frozen extends CallFailure {
  constructor() {
    super("frozen", "a person froze this workload while it was under way");
  }
}

export const agentGone = (): CallFailure => new CallFailure("agent-gone", "the agent closed its connection");

/** Other work has taken what this call needs, and it may be sent again. */
export const sidecarBusy = (cause: string): CallFailure => new CallFailure("sidecar-busy", cause);

export const internalError = (error: unknown): Stop =>
  unavailable("internal-error", `CB4A failed on it (${errorMessage(error)})`);

export function indeterminate(reason: string, cause: string, approval?: ApprovalRef): Stop {
  const message = `The call may or may not have run, because ${safe(cause)}. Check its effect before you do anything else.`;
  return { status: "indeterminate", reason, message, executed: "unknown", approval };
}

export function withheld(findings: Finding[]): Stop {
  const message = `The call ran, but its result is withheld${because(findings)}. Do not repeat it to get the result.`;
  return { status: "withheld", reason: "result-withheld", message, executed: "yes" };
}

export const unscannableFindings = (cause: string): Finding[] => [
  { rule: "cb4a.unscannable", tier: 3, reason: `it cannot be scanned: ${cause}` },
];

export const unscannable = (cause: string): Stop => withheld(unscannableFindings(cause));

const CLOSINGS = {
  "window-closed": ["window-closed", "Nobody decided in time. That is not a refusal"],
  "token-expired": ["approval-expired", "The approval ran out before the call was repeated"],
  spent: ["approval-spent", "The approval for this call has been used, and it covers one call only"],
  revoked: ["approval-revoked", "The approval was taken back"],
  withdrawn: ["request-withdrawn", "The request was withdrawn"],
} as const;

/** What the operator's answer means for a call that it does not let run. */
export function explainAnswer(
  answer: Exclude<Answer, { state: "approved" | "granted" }>,
  ruling?: Decision,
  advice?: string,
): Stop {
  const { approval } = answer;
  switch (answer.state) {
    case "pending":
      return ruling?.tier === 4
        ? blocked(ruling.findings, approval)
        : pending(approval, ruling?.findings ?? [], advice);
    case "denied":
      return declined(answer);
    case "edited":
      // Redacted values can be put back only with the original call in hand.
      return editedTo(
        answer,
        holdsMarker(answer.arguments) ? undefined : (parseJson(answer.arguments) as Stop["arguments"]),
      );
    case "closed": {
      const [reason, cause] = CLOSINGS[answer.reason];
      return unsent("expired", reason, `${cause}. This call was not run. Repeat it only to ask anew.`, { approval });
    }
    case "uncertain":
      return indeterminate("approval-uncertain", "the result of its approved attempt is not known", approval);
  }
}

/** The requests that `pending` outcomes name, however a tool or a framework has wrapped them. */
export const namedRequests = (text: string): string[] =>
  [...text.matchAll(/, in CB4A request ([a-z0-9-]{1,63})\./g)].map(([, name]) => name as string);

export function editedTo({ approval, message }: Extract<Answer, { state: "edited" }>, edited: Stop["arguments"]): Stop {
  const next = edited
    ? "To go on, call again with exactly the arguments given here."
    : "Repeat the original call, unchanged, to be given the new ones.";
  return unsent("edited", "user-edited", `A person changed the arguments. ${next}${saying(message)}`, {
    approval,
    arguments: edited,
  });
}

/** What a model is told of the decision on an earlier call. With no `call`, only what a person said is news. */
export function decisionNotice(
  answer: Answer,
  call?: string,
  userSpokeSince = false,
): (Omit<Stop, "status"> & { status: string }) | undefined {
  const about = call ? ` The call was: ${call}` : "";
  if (answer.state === "approved" || answer.state === "granted") {
    const when = userSpokeSince ? "only if it is still wanted after what the user has said since" : "now";
    const message = `A person has approved the call that was stopped, and it has not run yet. Make it again ${when}, unchanged. If other steps of the same command have run, leave those out.${about}`;
    return { status: "approved", reason: "user-approved", message, executed: "no", approval: answer.approval };
  }
  const isNews = answer.state === "closed" ? call && answer.reason !== "spent" : answer.state !== "pending";
  const stop = isNews ? explainAnswer(answer as Exclude<Answer, { state: "approved" | "granted" }>) : undefined;
  return stop && { ...stop, message: stop.message + about };
}

function pending(approval: ApprovalRef, findings: Finding[], advice?: string): Stop {
  const message = `The call was not run: it needs a person's approval${because(findings)}, in CB4A request ${approval.name}. Repeat the same call, unchanged, to learn the decision; it runs once approved.${advice ? ` ${advice}` : ""}`;
  return unsent("pending", "approval-required", message, { approval, retryAfterSeconds: RETRY_SECONDS });
}

/** With no `approval`, there was no room for a request to unblock it. */
export function blocked(findings: Finding[], approval?: ApprovalRef): Stop {
  const message = `The call was blocked${because(findings)}, and a person has been alerted. Do not work around this.`;
  return unsent("blocked", "dangerous-content", message, { approval });
}
