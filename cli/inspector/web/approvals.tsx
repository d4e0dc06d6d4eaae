import { currentState } from "#core/approval/history.ts";
import { countedApprovals } from "#core/approval/quorum.ts";
import { canRevoke } from "#core/approval/state.ts";
import { approverFacts } from "#core/audit/approvers.ts";
import {
  approvalHeadline,
  argumentLines,
  describeState,
  fact,
  headline,
  isOpen,
  requestFacts,
  stateHeading,
} from "#core/audit/describe.ts";
import { describeWaiting } from "#core/audit/progress.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { call, type Polled, useAction } from "./api.ts";
import { DecisionDetails, DecisionForm } from "./decision-form.tsx";
import { clock, Facts, Listing, Problem, TierBadge, traceLink } from "./parts.tsx";

const RECENT = 20;

function offersRevoke(approval: ToolApproval): boolean {
  const now = new Date();
  return !approval.spec.revoked && canRevoke(currentState(approval, now), now);
}

type Props = { polled: Polled<ToolApproval[]> };

export function Approvals({ polled }: Props) {
  const open = polled.data?.filter((one) => isOpen(one, new Date()));
  const closed =
    polled.data
      ?.filter((one) => !open?.includes(one))
      .slice(-RECENT)
      .reverse() ?? [];
  return (
    <>
      <Listing polled={{ ...polled, data: open }} empty="Nothing waits for a decision.">
        {(approvals) =>
          approvals.map((approval) => (
            <Request key={approval.metadata.uid} approval={approval} onDecided={polled.refresh} />
          ))
        }
      </Listing>
      {closed.length > 0 && <h2>Lately</h2>}
      <ul class="lines">
        {closed.map((approval) => (
          <li key={approval.metadata.uid}>
            <span class="badge">{stateHeading(approval, new Date())}</span>
            <span class="grow">
              <a href={traceLink(approval.metadata.namespace, approval.metadata.name)}>{approvalHeadline(approval)}</a>
              <small>{describeState(approval)}</small>
            </span>
            {offersRevoke(approval) && <Revoke approval={approval} onDone={polled.refresh} />}
          </li>
        ))}
      </ul>
    </>
  );
}

function Request({ approval, onDecided }: { approval: ToolApproval; onDecided(): Promise<void> }) {
  const {
    metadata: { name },
    spec: { request },
  } = approval;
  return (
    <article class={`t${request.tier}`} aria-label={name}>
      <h2>
        <TierBadge tier={request.tier} /> {headline(request, 120)}
      </h2>
      <small>
        {name}, open until {clock(request.expiresAt)}
      </small>
      <Facts
        facts={[
          ...requestFacts(request),
          ...fact("Arguments", argumentLines(request.arguments)),
          ...approverFacts(approval),
          ...fact("Waiting", describeWaiting(approval, "choose a time under “Valid for”")),
        ]}
      />
      <DecisionForm approval={approval} onDecided={onDecided} />
    </article>
  );
}

function Revoke({ approval, onDone }: { approval: ToolApproval; onDone(): Promise<void> }) {
  const { error, busy, run } = useAction();
  return (
    <>
      <button type="button" disabled={busy} onClick={() => run(() => call("revocations", approval).then(onDone))}>
        {approval.status?.phase === "Denied" ? "Lift" : "Revoke"}
      </button>
      <Problem error={error} />
    </>
  );
}

export function Grants({ polled }: Props) {
  const data = polled.data?.filter(
    ({ spec, status }) => spec.decision?.verdict === "Grant" && !spec.revoked && status?.phase === "Approved",
  );
  return (
    <Listing polled={{ ...polled, data }} empty="No grant is in force.">
      {(grants) =>
        grants.map((grant) => (
          <article key={grant.metadata.uid} aria-label={grant.metadata.name}>
            <h2>{headline(grant.spec.request)}</h2>
            <small>
              Granted by{" "}
              {countedApprovals(grant.spec)
                .map(({ decidedBy }) => decidedBy)
                .join(" and ")}
              . Uses so far: {grant.status?.uses ?? 0}.
            </small>
            {grant.spec.decision && <DecisionDetails decision={grant.spec.decision} />}
            <Revoke approval={grant} onDone={polled.refresh} />
          </article>
        ))
      }
    </Listing>
  );
}
