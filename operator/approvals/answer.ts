import type { Answer } from "#core/contract/link.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { REVOKER_ANNOTATION } from "#crds/names.ts";
import { findCondition } from "../controllers/conditions.ts";
import type { TokenState } from "../store/tokens.ts";
import { approvalRef, toRefusal } from "./refusals.ts";
import { THE_AGENT } from "./status.ts";

type Closing = Extract<Answer, { state: "closed" }>["reason"];

/** Where a request stands for its agent. It needs no leader: `token`, from Redis, is newer than the phase. */
export function answerOf(stored: ToolApproval, token: TokenState | undefined, now: Date): Answer {
  const {
    metadata,
    spec: { request, decision, revoked },
    status,
  } = stored;
  const approval = approvalRef(stored);
  const closed = (reason: Closing): Answer => ({ state: "closed", approval, reason });
  const phase = status?.phase ?? "Pending";

  if (token === "lost" || findCondition(status?.conditions, "Executed")?.reason === "MayHaveRun")
    return { state: "uncertain", approval };
  if (phase === "Consumed" || token === "taken") {
    // A sidecar that took the token and never reported has probably died with the call.
    const silent =
      !status?.execution && decision?.verdict !== "Grant" && new Date(status?.token?.expiresAt ?? 0) <= now;
    return silent ? { state: "uncertain", approval } : closed("spent");
  }
  if (revoked) return closed(metadata.annotations?.[REVOKER_ANNOTATION] === THE_AGENT ? "withdrawn" : "revoked");
  if (decision?.verdict === "Deny") return { state: "denied", ...toRefusal(stored) };
  // It fell to the denial of another request, and that denial has ended.
  if (phase === "Denied") return closed("withdrawn");
  if (phase === "Expired" || token === "retired") return closed(decision ? "token-expired" : "window-closed");
  if (!decision && new Date(request.expiresAt) <= now) return closed("window-closed");
  if (phase === "Pending" && token !== "ready")
    return { state: "pending", approval, joined: true, expiresAt: request.expiresAt };
  if (decision?.verdict !== "Edit") return { state: "approved", approval };
  return { state: "edited", approval, arguments: decision.arguments ?? "{}", message: decision.message };
}
