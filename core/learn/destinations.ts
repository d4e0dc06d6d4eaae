import type { EntryWith } from "#core/audit/entry.ts";
import { groupBy } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import { Endpoint, Passthrough, POSTGRES_PORT } from "#crds/policy.ts";
import { BAR, callEvidence, type Drafted, timeSpan } from "./evidence.ts";
import { hostOf, needsDeclaration, undeclaredProtocol } from "./rebuild.ts";
import type { Replay } from "./replay.ts";

/** No wildcard and no range, since an agent chose the name. */
const PLAIN_HOST = /^[\w.:-]+$/;
const PLAIN_PATH = /^(\/[\w~@-][\w.~@:-]*)+\/?$/;
const WEB_PORTS = [80, 443];
const SSH_PORT = 22;

const portOf = ({ port, protocol }: URL): number => Number(port || (/^(http|ws)s:$/.test(protocol) ? 443 : 80));

/** Where calls spoke MCP or a model's API, and were answered, at a path that does not say so. */
export function draftEndpoints(replays: Replay[]): Drafted<Endpoint>[] {
  const located = replays.filter(({ entry }) => URL.canParse(entry.record.call.destination));
  const places = groupBy(located, ({ entry }) => entry.record.call.destination);
  const changedPlainly = [...places].flatMap(([place, calls]) => (calls.some(isPlainChange) ? `${place}/` : []));
  return [...places].flatMap(([place, calls]) => {
    const url = new URL(place);
    const answered = calls.filter(({ entry }) => entry.record.execution?.result === "succeeded");
    const [spoken] = [...groupBy(answered, (call) => protocolToDeclare(call) ?? "")].filter(
      ([protocol, { length }]) => protocol !== "" && length >= BAR.calls,
    );
    if (!spoken || !PLAIN_HOST.test(hostOf(place)) || !PLAIN_PATH.test(url.pathname)) return [];
    // A declaration covers all below its path, and would change how a plain API there is read.
    if (changedPlainly.some((other) => other.startsWith(`${place.replace(/\/$/, "")}/`))) return [];
    const value = Endpoint.safeParse({
      host: hostOf(place),
      port: portOf(url),
      path: url.pathname,
      protocol: spoken[0],
    });
    return value.data ? { value: value.data, evidence: [callEvidence(spoken[1])] } : [];
  });
}

const protocolToDeclare = ({ entry: { record } }: Replay): string | undefined =>
  needsDeclaration(record.call, []) ? "MCP" : undeclaredProtocol(record);

const isPlainChange = ({ entry: { record } }: Replay): boolean =>
  record.call.tool.protocol === "http" && record.call.tool.name === "POST" && !undeclaredProtocol(record);

export interface UnreadTraffic {
  passthrough: Drafted<Passthrough>[];
  databases: Drafted<Endpoint>[];
  /** What enforcement will refuse, and why nothing was drafted for it. */
  refused: string[];
}

/** What to do about connections that the sidecar could not read. */
export function draftUnread(connections: EntryWith<"connection">[], replays: Replay[]): UnreadTraffic {
  const drafts: UnreadTraffic = { passthrough: [], databases: [], refused: [] };
  const urls = replays.map(({ entry }) => entry.record.call.destination).filter((url) => URL.canParse(url));
  const read = new Set(urls.map((url) => `${hostOf(url)}:${portOf(new URL(url))}`));
  const unread = connections.map(({ record }) => record).filter(({ remedy }) => remedy);
  for (const [address, records] of groupBy(unread, ({ host, port }) => `${host}:${port}`)) {
    const [{ host, port, reason }] = records;
    const seen = `${count(records.length, "connection")}, ${timeSpan(records.map(({ at }) => at))} UTC`;
    const isWeb = read.has(address) || WEB_PORTS.includes(port) || records.some(({ verdict }) => verdict === "failed");
    const objection = whyNotPassed({ host, port }, records.length, isWeb);
    if (objection) drafts.refused.push(`${count(records.length, "connection")} to ${address}: ${objection}`);
    else if (port === POSTGRES_PORT)
      drafts.databases.push({ value: { host, port, protocol: "PostgreSQL" }, evidence: [seen] });
    else
      drafts.passthrough.push({
        value: { host, port },
        evidence: [`${seen}: ${reason}`, "Nothing sent here is judged."],
      });
  }
  return drafts;
}

function whyNotPassed(entry: Passthrough, connections: number, isWeb: boolean): string | undefined {
  if (!PLAIN_HOST.test(entry.host) || !Passthrough.safeParse(entry).success) return "its name is not a plain host";
  if (entry.port === SSH_PORT) return "SSH would carry forced pushes and commands unseen";
  if (isWeb) return "it could be read, if the client spoke HTTP and trusted the pod's CA";
  return connections < BAR.calls ? "it was seen too rarely" : undefined;
}
