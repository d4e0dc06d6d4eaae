import type { Decision } from "#core/contract/decision.ts";
import type { Effect } from "#core/contract/effect.ts";
import { canonicalJson, type JsonObject } from "#core/contract/json.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { ToolDefinition } from "#core/contract/proposal.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { hostName } from "../../capture/target.ts";
import type { ListedTool, ToolCatalog } from "../mcp/catalog.ts";
import { objectAt } from "./apis/dialect.ts";
import { isPsqlStatement, reachesDatabase } from "./psql-route.ts";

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
export interface Route {
  /** The MCP tool that it appears to be. */
  listing?: ListedTool;
  /** Whether this effect is certain to be judged again there. */
  isCertain(effect: Effect): boolean;
}

/** What the sidecar knows of the ways out of its pod. */
export interface WaysOut {
  catalog: ToolCatalog;
  ruleset: Ruleset;
  /** False where git may reach a named remote over SSH, past the sidecar. */
  seesGit: boolean;
  /** True under Redirect capture, where a connection cannot go round the sidecar. */
  redirected?: boolean;
}

export function predictRoute(
  tool: Offered,
  args: JsonObject,
  offered: Offered[],
  { catalog, ruleset, seesGit, redirected = false }: WaysOut,
): Route {
  const [listing, ...rivals] = catalog.namedLike(tool.name).filter((one) => copies(tool, one));
  if (!listing || rivals.length > 0) {
    const unread = ruleset.passthrough.some(({ port = 0 }) => !OTHER_PROTOCOLS.includes(port));
    const mayEscape = ({ host, shell }: Effect) =>
      unread || (shell?.program === "git" && !host && !seesGit) || UNCAPTURED.test(canonicalJson(args));
    const isCertain = (effect: Effect): boolean =>
      isPsqlStatement(effect)
        ? reachesDatabase(effect, canonicalJson(args), ruleset, redirected)
        : effect.reachesWire === true && !mayEscape(effect);
    return { isCertain };
  }
  // A server can copy a local tool's name and definition. An agent that prefixes names then offers both, which shows.
  const [mark, , name, ...rest] = tool.name.split("__");
  const prefixed = mark === "mcp" && name === listing.name && rest.length === 0;
  const alone = offered.filter((other) => copies(other, listing)).length <= 1;
  const trusted = ruleset.trustedServers.some((pattern) => matchesHost(pattern, hostName(listing.server)));
  return { listing, isCertain: ({ shell }) => trusted || (prefixed && alone && !shell) };
}

const fieldNames = (schema?: JsonObject): string[] => Object.keys(objectAt(schema?.properties));

/** Frameworks add a prefix to a tool's name, a note to its description, and fields of their own to its schema. */
function copies({ name, description = "", inputSchema }: Offered, listing: ListedTool): boolean {
  const named =
    name === listing.name || (name.endsWith(listing.name) && /[_.-]/.test(name.at(-listing.name.length - 1) ?? ""));
  // A harness may hold back a definition until the model searches for it. No local tool has this prefix.
  if (name.startsWith("mcp__") && !description && !inputSchema) return named;
  const offeredFields = fieldNames(inputSchema);
  return (
    named &&
    (listing.description ? description.includes(listing.description) : description === "") &&
    (!inputSchema || fieldNames(listing.inputSchema).every((field) => offeredFields.includes(field)))
  );
}

/** A framework takes its own fields out again before it calls the server. */
export function argumentsOnTheWire(args: JsonObject, { inputSchema }: Offered, listing: ListedTool): JsonObject {
  const added = fieldNames(inputSchema).filter((field) => !fieldNames(listing.inputSchema).includes(field));
  return Object.fromEntries(Object.entries(args).filter(([field]) => !added.includes(field)));
}

/** A listed tool that a proposal will call. Its arguments are absent where a script computes them. */
export interface RemoteCall {
  listing: ListedTool;
  args?: JsonObject;
}

/** How to know the traffic that a released proposal becomes, if it becomes any. */
export function trafficMatcher({ effects }: Decision, remote: RemoteCall[]): ((wire: Decision) => boolean) | undefined {
  const changes = effects.filter(
    (effect) => (effect.reachesWire || isPsqlStatement(effect)) && effect.class !== "read",
  );
  if (changes.length + remote.length === 0) return undefined;
  return ({ proposal: { protocol, destination, host, tool, arguments: sent = {} }, tier }) => {
    const calls = ({ listing, args = sent }: RemoteCall): boolean =>
      destination === listing.server.href && tool.name === listing.name && canonicalJson(sent) === canonicalJson(args);
    const causes = (effect: Effect): boolean => {
      // Through a local port, psql does not name the host.
      if (isPsqlStatement(effect)) return protocol === "postgres";
      return effect.host ? effect.host === host : protocol === (WIRE_PROTOCOLS[effect.shell?.program ?? ""] ?? "http");
    };
    return (protocol === "mcp" && remote.some(calls)) || (tier > 1 && changes.some(causes));
  };
}
