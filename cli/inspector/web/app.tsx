import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isOpen } from "#core/audit/describe.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { usePolling } from "./api.ts";
import { Approvals, Grants } from "./approvals.tsx";
import { Figures } from "./figures.tsx";
import { Freezes } from "./freezes.tsx";
import { Policies } from "./policies.tsx";
import { Review } from "./review.tsx";
import { Timeline, Traces } from "./traces.tsx";

const VIEWS = {
  approvals: Approvals,
  review: Review,
  traces: Traces,
  grants: Grants,
  policies: Policies,
  freezes: Freezes,
  figures: Figures,
};

function App() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const approvals = usePolling<ToolApproval[]>("approvals");
  const scope = usePolling<{ context: string; namespace?: string }>("scope", 60_000).data;

  const trace = /^#trace\/([a-z0-9-]+\/[a-z0-9-]+)$/.exec(hash)?.[1];
  const names = Object.keys(VIEWS) as (keyof typeof VIEWS)[];
  const current = trace ? "traces" : (names.find((name) => hash === `#${name}`) ?? "approvals");
  const View = VIEWS[current];
  const waiting = approvals.data?.filter((one) => isOpen(one, new Date())).length ?? 0;
  return (
    <>
      <header>
        <h1>
          CB4A <small>{scope && `${scope.context}, ${scope.namespace ?? "all namespaces"}`}</small>
        </h1>
        <nav>
          {names.map((name) => (
            <a key={name} href={`#${name}`} aria-current={name === current ? "page" : undefined}>
              {name}
              {name === "approvals" && waiting > 0 && <span class="badge t3">{waiting}</span>}
            </a>
          ))}
        </nav>
      </header>
      <main>{trace ? <Timeline key={trace} path={trace} /> : <View polled={approvals} />}</main>
    </>
  );
}

render(<App />, document.body);
