import { unique } from "#core/contract/group.ts";
import type { Endpoint, Role } from "#crds/policy.ts";
import { HostPattern } from "#crds/scalars.ts";
import { BAR, CallTally, type Drafted } from "./evidence.ts";
import type { Replay } from "./replay.ts";
import { isPlain } from "./stops.ts";

/** A role has no way to escape a `*`, so a name that holds one stays outside it. */
const isName = (text: string): boolean => isPlain(text) && !text.includes("*");
const isHost = (text: string): boolean => isName(text) && !text.includes("/") && HostPattern.safeParse(text).success;

/** The tools and hosts that were used. */
export class Usage {
  readonly #tools = new Set<string>();
  readonly #hosts = new Set<string>();
  readonly #tally = new CallTally();

  add({ entry, recorded, decision }: Replay): void {
    if (recorded.tier === 4 || recorded.action === "deny") return;
    this.#tally.add(entry);
    if (!decision) return;
    for (const { protocol, tool, housekeeping, host } of decision.proposal.parts ?? [decision.proposal]) {
      if ((protocol === "mcp" || protocol === "model") && !housekeeping) this.#tools.add(tool.name);
      this.#hosts.add(host);
    }
    for (const { host } of decision.effects) this.#hosts.add(host);
  }

  /** Records of reads are the first to be dropped, so the role only asks for review. */
  draftRole(endpoints: Endpoint[]): Drafted<Role> | undefined {
    const tools = [...this.#tools].filter(isName).sort();
    const hosts = unique([...this.#hosts, ...endpoints.map(({ host }) => host)])
      .filter(isHost)
      .sort();
    if (this.#tally.calls < BAR.calls || Math.max(tools.length, hosts.length) > BAR.entries) return undefined;
    const advice = "A call outside the role joins the review queue. With tier 3 it waits for a person.";
    return { value: { tools, hosts, tier: 2 }, evidence: [this.#tally.evidence, advice] };
  }
}
