import { unique } from "#core/contract/group.ts";
import type { Endpoint, Role } from "#crds/policy.ts";
import { HostPattern } from "#crds/scalars.ts";
import { BAR, callEvidence, countCalls, type Drafted } from "./evidence.ts";
import type { Replay } from "./replay.ts";
import { isPlain } from "./stops.ts";

/** A role has no way to escape a `*`, so a name that holds one stays outside it. */
const isName = (text: string): boolean => isPlain(text) && !text.includes("*");
const isHost = (text: string): boolean => isName(text) && !text.includes("/") && HostPattern.safeParse(text).success;

/** The tools and hosts that were used. Records of reads are the first to be dropped, so it only asks for review. */
export function draftRole(replays: Replay[], endpoints: Endpoint[]): Drafted<Role> | undefined {
  const usual = replays.filter(({ recorded }) => recorded.tier < 4 && recorded.action !== "deny");
  const decisions = usual.flatMap(({ decision }) => decision ?? []);
  const calls = decisions.flatMap(({ proposal }) => proposal.parts ?? proposal);
  const tools = calls.flatMap(({ protocol, tool, housekeeping }) =>
    (protocol === "mcp" || protocol === "model") && !housekeeping ? tool.name : [],
  );
  const hosts = [...calls, ...decisions.flatMap(({ effects }) => effects), ...endpoints].map(({ host }) => host);
  const value = {
    tools: unique(tools).filter(isName).sort(),
    hosts: unique(hosts).filter(isHost).sort(),
    tier: 2 as const,
  };
  if (countCalls(usual) < BAR.calls || Math.max(value.tools.length, value.hosts.length) > BAR.entries) return undefined;
  const advice = "A call outside the role joins the review queue. With tier 3 it waits for a person.";
  return { value, evidence: [callEvidence(usual), advice] };
}
