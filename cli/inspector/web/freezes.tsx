import { useState } from "preact/hooks";
import { fact } from "#core/audit/describe.ts";
import { reachFacts } from "#core/audit/freeze-facts.ts";
import { freezeTarget } from "#core/policy/freeze.ts";
import type { Cb4aFreeze, FreezeSpec } from "#crds/freeze.ts";
import { call, useAction, usePolling } from "./api.ts";
import { Facts, Listing, Options, Problem } from "./parts.tsx";

type Scope = FreezeSpec["scope"];

const SCOPES: Scope[] = ["Workload", "Namespace", "Cluster"];
const LENGTHS = { "until it is lifted": "", "15 minutes": "15m", "1 hour": "1h", "1 day": "1d" };

export function Freezes() {
  const polled = usePolling<Cb4aFreeze[]>("freezes");
  return (
    <>
      <Listing polled={polled} empty="Nothing is frozen here.">
        {(freezes) => freezes.map((one) => <Freeze key={one.metadata.uid} freeze={one} onDone={polled.refresh} />)}
      </Listing>
      <FreezeForm onDone={polled.refresh} />
    </>
  );
}

/** A form's fields by name. One that is empty or not shown is absent. */
function submitted(event: Event): (name: string) => string | undefined {
  event.preventDefault();
  const fields = new FormData(event.currentTarget as HTMLFormElement);
  return (name) => fields.get(name)?.toString().trim() || undefined;
}

function Freeze({ freeze, onDone }: { freeze: Cb4aFreeze; onDone(): Promise<void> }) {
  const { error, busy, run } = useAction();
  const { metadata, spec } = freeze;
  const lift = (event: Event): void => {
    const reason = submitted(event)("reason");
    run(() => call("unfreezes", { metadata, reason }).then(onDone));
  };
  const facts = [
    ...fact("By", [spec.frozenBy]),
    ...fact("Reason", [spec.reason]),
    ...fact("Terms", [spec.allowReads && "Reads are allowed.", spec.expiresAt && `It ends at ${spec.expiresAt}.`]),
    ...fact("Lifted", [spec.lifted && `By ${spec.lifted.by}. It holds until an operator has ended it.`]),
    ...reachFacts(freeze),
  ];
  return (
    <article class="t4">
      <h2>
        <span class="badge t4">Frozen</span> {freezeTarget(freeze)}
      </h2>
      <Facts facts={facts} />
      <form onSubmit={lift}>
        <label>
          Why it can end (optional)
          <input name="reason" maxLength={1000} autocomplete="off" />
        </label>
        <Problem error={error} />
        <fieldset class="row" disabled={busy || spec.lifted !== undefined}>
          <button type="submit">Unfreeze</button>
        </fieldset>
      </form>
    </article>
  );
}

function FreezeForm({ onDone }: { onDone(): Promise<void> }) {
  const { error, busy, run } = useAction();
  const [scope, setScope] = useState<Scope>("Workload");
  const home = usePolling<{ namespace?: string }>("scope", 60_000).data?.namespace;
  const freeze = (event: Event): void => {
    const field = submitted(event);
    const [namespace, workload] = [field("namespace"), field("workload")];
    const target = namespace ? `${workload ?? "every workload"} in ${namespace}` : "the whole cluster";
    if (!confirm(`Freeze ${target}? Its approvals and grants become void for good.`)) return;
    const terms = { reason: field("reason"), for: field("for"), allowReads: field("calls") === "reads" };
    run(() => call("freezes", { namespace, workload, ...terms }).then(onDone));
  };
  return (
    <article>
      <h2>Stop agents now</h2>
      <form onSubmit={freeze}>
        <div class="row">
          <label>
            Scope
            <select value={scope} onChange={({ currentTarget }) => setScope(currentTarget.value as Scope)}>
              {SCOPES.map((one) => (
                <option key={one}>{one}</option>
              ))}
            </select>
          </label>
          {scope !== "Cluster" && (
            <label>
              In the namespace
              <input name="namespace" required pattern="\S+" defaultValue={home} />
            </label>
          )}
          {scope === "Workload" && (
            <label>
              Kind and name
              <input name="workload" required pattern="\S+" placeholder="deployment/coder" />
            </label>
          )}
          <label>
            For
            <select name="for">
              <Options values={LENGTHS} />
            </select>
          </label>
          <label>
            Refuse
            <select name="calls">
              <option value="">every call</option>
              <option value="reads">all but reads</option>
            </select>
          </label>
        </div>
        <label>
          Reason
          <input name="reason" required maxLength={1000} autocomplete="off" />
        </label>
        <Problem error={error} />
        <fieldset class="row" disabled={busy}>
          <button type="submit" class="danger">
            Freeze
          </button>
        </fieldset>
      </form>
    </article>
  );
}
