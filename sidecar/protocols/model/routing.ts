import type { Decision } from "#core/contract/decision.ts";
import type { Effect } from "#core/contract/effect.ts";
import { canonicalJson, type JsonObject } from "#core/contract/json.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { ToolDefinition } from "#core/contract/proposal.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { hostName } from "../../capture/target.ts";
import type { Sequel } from "../../gate/handoffs.ts";
import type { Catalog, Listing } from "../mcp/catalog.ts";
import { objectAt } from "./dialect.ts";

export type Offered = ToolDefinition & { name: string };

/** Databases and queues. Traffic that policy passes through on any other port may be git's, or HTTP. */
const OTHER_PROTOCOLS = [1433, 1521, 3306, 4222, 5432, 5671, 5672, 6379, 9042, 9092, 27_017];
/** Loopback and sockets are never captured, and a command can turn the proxy off. */
const UNCAPTURED = /localhost|\b127\.\d|\b0\.0\.0\.0|::1\b|unix:|proxy|\benv +-/i;
const WIRE_PROTOCOLS: Record<string, string> = {
  git: "git",
  kubectl: "kubernetes",
  oc: "kubernetes",
  helm: "kubernetes",
};

/** Whether a proposed call will come back through the sidecar as traffic. */
export interface Routing {
  /** The MCP tool that it appears to be. */
  listing?: Listing;
  /** Whether this effect is certain to be judged again there. */
  isCertain(effect: Effect): boolean;
}

/** What the sidecar knows of the ways out of its pod. */
export interface Ways {
  catalog: Catalog;
  ruleset: Ruleset;
  /** False where git may reach a named remote over SSH, past the sidecar. */
  seesGit: boolean;
}

export function routingOf(
  tool: Offered,
  args: JsonObject,
  offered: Offered[],
  { catalog, ruleset, seesGit }: Ways,
): Routing {
  const [listing, ...rivals] = catalog.endingOf(tool.name).filter((one) => isCopyOf(tool, one));
  if (!listing || rivals.length > 0) {
    const unread = ruleset.passthrough.some(({ port = 0 }) => !OTHER_PROTOCOLS.includes(port));
    const mayEscape = ({ host, shell }: Effect) =>
      unread || (shell?.program === "git" && !host && !seesGit) || UNCAPTURED.test(canonicalJson(args));
    return { isCertain: (effect) => effect.reachesWire === true && !mayEscape(effect) };
  }
  // A server can copy a local tool's name and definition. An agent that prefixes names then offers both, which shows.
  const [mark, , name, ...rest] = tool.name.split("__");
  const prefixed = mark === "mcp" && name === listing.name && rest.length === 0;
  const alone = offered.filter((other) => isCopyOf(other, listing)).length === 1;
  const trusted = ruleset.trustedServers.some((pattern) => matchesHost(pattern, hostName(listing.server)));
  return { listing, isCertain: ({ shell }) => trusted || (prefixed && alone && !shell) };
}

/** Frameworks add a prefix to a tool's name, and small things to its schema. */
function isCopyOf({ name, description = "", inputSchema }: Offered, listing: Listing): boolean {
  const fieldsOf = (schema?: JsonObject) => Object.keys(objectAt(schema?.properties)).sort().join();
  const named =
    name === listing.name || (name.endsWith(listing.name) && /[_.-]/.test(name.at(-listing.name.length - 1) ?? ""));
  return (
    named &&
    description === (listing.description ?? "") &&
    (!inputSchema || fieldsOf(inputSchema) === fieldsOf(listing.inputSchema))
  );
}

export function sequelOf({ effects, proposal }: Decision, { listing }: Routing): Sequel | undefined {
  if (listing) {
    const args = canonicalJson(proposal.arguments ?? {});
    const matches = ({ proposal: { protocol, destination, tool, arguments: sent = {} } }: Decision) =>
      protocol === "mcp" &&
      destination === listing.server.href &&
      tool.name === listing.name &&
      tool.description === listing.description &&
      canonicalJson(sent) === args;
    return { exact: true, matches };
  }
  const changes = effects.filter((effect) => effect.reachesWire && effect.class !== "read");
  const fits = ({ host, shell }: Effect, { proposal: wire, tier }: Decision) =>
    tier > 1 && (host ? host === wire.host : wire.protocol === (WIRE_PROTOCOLS[shell?.program ?? ""] ?? "http"));
  return changes.length > 0
    ? { exact: false, matches: (wire) => changes.some((effect) => fits(effect, wire)) }
    : undefined;
}
