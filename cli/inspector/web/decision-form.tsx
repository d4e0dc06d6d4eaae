import { useState } from "preact/hooks";
import { seconding, standingProposal } from "#core/approval/quorum.ts";
import { argumentLines, effectFacts, fact, scopeFacts } from "#core/audit/describe.ts";
import type { ApprovalDecision, ToolApproval, Verdict } from "#crds/approval.ts";
import { call, useAction } from "./api.ts";
import { Facts, Options, Problem, TierBadge } from "./parts.tsx";

type Draft = Omit<ApprovalDecision, "argumentDigest">;

const GRANT_MINUTES = { "15 minutes": 15, "1 hour": 60, "8 hours": 480, "1 day": 1440 };
const VALID_FOR = { "1 hour": "1h", "8 hours": "8h", "1 day": "1d" };

function readDraft(verdict: Verdict, form: HTMLFormElement): Draft {
  const field = (name: string) => String(new FormData(form).get(name) ?? "").trim() || undefined;
  const expiresAt =
    verdict === "Grant" ? new Date(Date.now() + Number(field("minutes")) * 60_000).toISOString() : undefined;
  return {
    verdict,
    message: field("reason"),
    arguments: field("arguments"),
    validFor: verdict === "Deny" ? undefined : field("validFor"),
    expiresAt,
    maxUses: Number(field("uses")) || undefined,
  };
}

/** Approving and denying take one press. An edit or a grant is first shown as admission has completed it. */
export function DecisionForm({ approval, onDecided }: { approval: ToolApproval; onDecided(): Promise<void> }) {
  const { request } = approval.spec;
  const proposal = standingProposal(approval.spec);
  const [mode, setMode] = useState<"Edit" | "Grant">();
  const [preview, setPreview] = useState<{ draft: Draft; stamped?: ApprovalDecision }>();
  const { error, busy, run } = useAction();
  const send = (draft: Draft, dryRun: boolean) => call<ToolApproval>("decisions", { seen: approval, draft, dryRun });
  const decide = (verdict: Verdict) => (event: Event) =>
    run(() =>
      send(readDraft(verdict, (event.target as HTMLButtonElement).form as HTMLFormElement), false).then(onDecided),
    );
  const choose = (next?: "Edit" | "Grant") => () => {
    setMode(next);
    setPreview(undefined);
  };
  const check = (event: Event) => {
    event.preventDefault();
    if (!mode) return;
    const form = event.target as HTMLFormElement;
    const where = String(new FormData(form).get("where") ?? "").trim();
    const complete = async (draft: Draft) => {
      const { spec } = await send(draft, true);
      return { draft, stamped: spec.decision ?? spec.approvals?.at(-1) };
    };
    run(async () => {
      // The condition is part of the scope, and admission works out the rest of that.
      const plain = await complete(readDraft(mode, form));
      const scope = plain.stamped?.scope;
      setPreview(where && scope ? await complete({ ...plain.draft, scope: { ...scope, where } }) : plain);
    });
  };
  const agree = (earlier: ApprovalDecision) => (event: Event) => {
    const { message, validFor = earlier.validFor } = readDraft(
      "Approve",
      (event.target as HTMLButtonElement).form as HTMLFormElement,
    );
    const draft = { ...seconding(earlier), message, validFor: earlier.verdict === "Grant" ? undefined : validFor };
    run(() => send(draft, false).then(onDecided));
  };

  return (
    <form onSubmit={check} onInput={() => setPreview(undefined)}>
      {proposal && mode === undefined && <DecisionDetails decision={proposal} />}
      {mode === "Edit" && (
        <label>
          New arguments, as JSON
          <textarea name="arguments" class="code" rows={5} defaultValue={request.arguments} />
        </label>
      )}
      {mode === "Grant" && (
        <div class="row">
          <label>
            For
            <select name="minutes">
              <Options values={GRANT_MINUTES} />
            </select>
          </label>
          <label>
            At most this many calls
            <input name="uses" type="number" min={1} placeholder="any" />
          </label>
        </div>
      )}
      {mode === "Grant" && (
        <label>
          Only where (optional; a CEL condition on the arguments)
          <input name="where" class="code" maxLength={1000} placeholder="args.amount <= 50" autocomplete="off" />
        </label>
      )}
      {mode !== "Grant" && (
        <label>
          Valid for
          <select name="validFor">
            <option value="">{request.tokenTTL}, as policy says</option>
            <Options values={VALID_FOR} />
          </select>
        </label>
      )}
      <label>
        {request.tier === 4 ? "Reason (required to unblock)" : "Reason (optional; the agent sees a denial's)"}
        <input name="reason" maxLength={1000} autocomplete="off" />
      </label>
      {preview?.stamped && <DecisionDetails decision={preview.stamped} />}
      <Problem error={error} />
      <fieldset class="row" disabled={busy}>
        {mode === undefined ? (
          <>
            {proposal && (
              <button type="button" class="primary" onClick={agree(proposal)}>
                Agree with this {proposal.verdict.toLowerCase()}
              </button>
            )}
            <button
              type="button"
              class={request.tier === 4 || proposal ? undefined : "primary"}
              onClick={decide("Approve")}
            >
              {request.tier === 4 ? "Unblock once" : "Approve once"}
              {proposal && ", as first asked"}
            </button>
            <button type="button" class="danger" onClick={decide("Deny")}>
              Deny
            </button>
            {["mcp", "model"].includes(request.tool.protocol) && (
              <button type="button" onClick={choose("Edit")}>
                Edit…
              </button>
            )}
            {request.tier < 4 && (
              <button type="button" onClick={choose("Grant")}>
                Grant…
              </button>
            )}
          </>
        ) : (
          <>
            {preview ? (
              <button
                key="confirm"
                type="button"
                class="primary"
                onClick={() => run(() => send(preview.draft, false).then(onDecided))}
              >
                {mode === "Edit" ? "Approve the edit" : "Grant this"}
              </button>
            ) : (
              <button key="preview" type="submit" class="primary">
                Preview
              </button>
            )}
            <button type="button" onClick={choose()}>
              Back
            </button>
          </>
        )}
      </fieldset>
    </form>
  );
}

export function DecisionDetails({
  decision: { edited, arguments: args = "{}", scope, expiresAt = "", maxUses },
}: {
  decision: ApprovalDecision;
}) {
  if (edited)
    return (
      <div class="inset">
        <h3>
          With the new arguments <TierBadge tier={edited.tier} />
        </h3>
        <Facts facts={[...effectFacts(edited), ...fact("Arguments", argumentLines(args))]} />
      </div>
    );
  return scope ? (
    <div class="inset">
      <h3>
        Covers {maxUses ? `up to ${maxUses}` : "any number of"} calls until{" "}
        {new Date(expiresAt).toLocaleString([], { hour12: false })}
      </h3>
      <Facts facts={scopeFacts(scope)} />
    </div>
  ) : null;
}
