import type { Entry, EntryWith } from "#core/audit/entry.ts";
import type { CallRecord, ConnectionRecord } from "#core/contract/record.ts";
import { count } from "#core/contract/text.ts";
import { Endpoint, Passthrough, POSTGRES_PORT } from "#crds/policy.ts";
import { BAR, CallTally, type Drafted, Period } from "./evidence.ts";
import { hostOf, needsDeclaration, undeclaredProtocol } from "./rebuild.ts";

/** No wildcard and no range, since an agent chose the name. */
const PLAIN_HOST = /^[\w.:-]+$/;
const PLAIN_PATH = /^(\/[\w~@-][\w.~@:-]*)+\/?$/;
const WEB_PORTS = [80, 443];
const SSH_PORT = 22;

const portOf = ({ port, protocol }: URL): number => Number(port || (/^(http|ws)s:$/.test(protocol) ? 443 : 80));

/** Where calls spoke MCP or a model's API, and were answered, at a path that does not say so. */
export function draftEndpoints(calls: Iterable<EntryWith<"call">>): Drafted<Endpoint>[] {
  const { places, changedPlainly } = surveyPlaces(calls);
  return [...places].flatMap(([place, protocols = []]) => {
    const spoken = [...protocols].find(([, { period }]) => period.records >= BAR.calls);
    const url = new URL(place);
    if (!spoken || !PLAIN_HOST.test(hostOf(place)) || !PLAIN_PATH.test(url.pathname)) return [];
    // A declaration covers all below its path, and would change how a plain API there is read.
    if (changedPlainly.some((other) => other.startsWith(`${place.replace(/\/$/, "")}/`))) return [];
    const value = Endpoint.safeParse({
      host: hostOf(place),
      port: portOf(url),
      path: url.pathname,
      protocol: spoken[0],
    });
    return value.data ? { value: value.data, evidence: [spoken[1].evidence] } : [];
  });
}

/** Each place has a tally of its answered calls for each protocol that needs declaring, if any does. */
function surveyPlaces(calls: Iterable<EntryWith<"call">>) {
  const [places, changed] = [new Map<string, Map<string, CallTally> | undefined>(), new Set<string>()];
  for (const entry of calls) {
    const { record } = entry;
    const place = record.call.destination;
    if (!URL.canParse(place)) continue;
    if (!places.has(place)) places.set(place, undefined);
    if (isPlainChange(record)) changed.add(`${place}/`);
    const protocol = record.execution?.result === "succeeded" && protocolToDeclare(record);
    if (!protocol) continue;
    const protocols = places.get(place) ?? new Map<string, CallTally>();
    const tally = protocols.get(protocol) ?? new CallTally();
    places.set(place, protocols.set(protocol, tally));
    tally.add(entry);
  }
  return { places, changedPlainly: [...changed] };
}

const protocolToDeclare = (record: CallRecord): string | undefined =>
  needsDeclaration(record.call, []) ? "MCP" : undeclaredProtocol(record);

const isPlainChange = (record: CallRecord): boolean =>
  record.call.tool.protocol === "http" && record.call.tool.name === "POST" && !undeclaredProtocol(record);

export interface UnreadTraffic {
  passthrough: Drafted<Passthrough>[];
  databases: Drafted<Endpoint>[];
  /** What enforcement will refuse, and why nothing was drafted for it. */
  refused: string[];
}

/** What to do about connections that the sidecar could not read. */
export function draftUnread(entries: Iterable<Entry>): UnreadTraffic {
  const drafts: UnreadTraffic = { passthrough: [], databases: [], refused: [] };
  const { unread, web } = surveyAddresses(entries);
  for (const [address, { first, period }] of unread) {
    const { host, port, reason } = first;
    const connections = count(period.records, "connection");
    const seen = `${connections}, ${period.text}`;
    const objection = whyNotPassed({ host, port }, period.records, web.has(address) || WEB_PORTS.includes(port));
    if (objection) drafts.refused.push(`${connections} to ${address}: ${objection}`);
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

/** `web` has the addresses at which a call was read, or a client began TLS and did not trust the sidecar. */
function surveyAddresses(entries: Iterable<Entry>) {
  const [unread, web] = [new Map<string, { first: ConnectionRecord; period: Period }>(), new Set<string>()];
  for (const { record } of entries) {
    if (record.kind === "call" && URL.canParse(record.call.destination))
      web.add(`${hostOf(record.call.destination)}:${portOf(new URL(record.call.destination))}`);
    if (record.kind !== "connection" || !record.remedy) continue;
    const address = `${record.host}:${record.port}`;
    const seen = unread.get(address) ?? { first: record, period: new Period() };
    unread.set(address, seen);
    seen.period.add(record.at);
    if (record.verdict === "failed") web.add(address);
  }
  return { unread, web };
}

function whyNotPassed(entry: Passthrough, connections: number, isWeb: boolean): string | undefined {
  if (!PLAIN_HOST.test(entry.host) || !Passthrough.safeParse(entry).success) return "its name is not a plain host";
  if (entry.port === SSH_PORT) return "SSH would carry forced pushes and commands unseen";
  if (isWeb) return "it could be read, if the client spoke HTTP and trusted the pod's CA";
  return connections < BAR.calls ? "it was seen too rarely" : undefined;
}
