import type { Decision } from "#core/contract/decision.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Tool } from "#core/contract/proposal.ts";
import { decide } from "#core/decide/decide.ts";
import { policiesAt } from "#core/policy/policies.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const policies = policiesAt([], new Date());

/** The decision on a tool call under the default policy. Without a server, the agent runs the tool in its pod. */
export function judge(name: string, args?: JsonObject, { server, ...definition }: Partial<Tool> = {}): Decision {
  const tool = { server: server ?? "pod", name, ...definition };
  const protocol = server ? "mcp" : "model";
  const place = { destination: server ? `https://${server}/mcp` : "pod", host: server ?? "" };
  return decide({ protocol, tool, ...place, arguments: args, headers: {} }, { origin, policies });
}

/** One case for each line. The cases are data, and are never run. */
export const lines = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);
