import { InvalidInput } from "#core/contract/errors.ts";
import { Fields } from "./messages.ts";
import type { Peer } from "./peer.ts";

/** The server's own limit. */
const MAX_STARTUP_BYTES = 10_000;
const REQUESTS: Record<number, Packet["kind"]> = { 80877102: "cancel", 80877103: "tls", 80877104: "gss" };
const PROTOCOL_MAJOR = 3;
const FALSE = /^(false|off|no|0)$/i;
/** The server reports these two, and each statement is read by what it reports. */
const REPORTED = ["client_encoding", "standard_conforming_strings"];

/** What a client says before its session begins. These messages have no type. */
export interface Packet {
  kind: "startup" | "cancel" | "tls" | "gss";
  bytes: Buffer;
}

export interface Startup {
  user: string;
  database: string;
  /** From the packet's own parameters and from its `options`, with names in lower case. */
  settings: [name: string, value: string][];
  unreadable?: InvalidInput;
}

export async function readPacket(agent: Peer): Promise<Packet> {
  const head = await agent.peek(8);
  const [length, code] = [head.readInt32BE(0), head.readInt32BE(4)];
  const kind = code >> 16 === PROTOCOL_MAJOR ? "startup" : REQUESTS[code];
  if (!kind || length < 8 || length > MAX_STARTUP_BYTES) {
    throw new InvalidInput("the client does not speak version 3 of PostgreSQL's protocol");
  }
  return { kind, bytes: await agent.read(length) };
}

export function parseStartup({ bytes }: Packet): Startup {
  const startup: Startup = { user: "", database: "", settings: [] };
  try {
    const { user = "", database, options = "", replication = "off", ...others } = readParameters(bytes);
    startup.user = user;
    startup.database = database || user;
    if (!FALSE.test(replication)) throw new InvalidInput("replication cannot be judged");
    const given = [...parseOptions(options), ...Object.entries(others)];
    return { ...startup, settings: given.map(([name, value]) => [name.toLowerCase(), value]) };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return { ...startup, unreadable: error };
  }
}

function readParameters(packet: Buffer): Record<string, string> {
  const fields = new Fields(packet, 8);
  const given = new Map<string, string>();
  for (let name = fields.string().toString(); name !== ""; name = fields.string().toString()) {
    if (given.has(name)) throw new InvalidInput("the startup packet repeats a parameter");
    given.set(name, fields.string().toString());
  }
  fields.end();
  return Object.fromEntries(given);
}

/** `options` holds a server's command line: words, in which a backslash escapes the next character. */
function parseOptions(options: string): Startup["settings"] {
  const words = (options.match(/(?:\\.|[^ \t\n\v\f\r\\])+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, "$1"));
  const settings: Startup["settings"] = [];
  while (words.length > 0) {
    const word = words.shift() as string;
    const [, name, value] = /^-[c-]([^=]+)=(.*)$/s.exec(word === "-c" ? word + words.shift() : word) ?? [];
    if (name === undefined || value === undefined) throw new InvalidInput("options may hold only -c name=value");
    settings.push([name.replaceAll("-", "_"), value]);
  }
  return settings;
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** The statements that would do what the packet does, so that a role or a path is judged alike in both. */
export function asStatements({ settings }: Startup): string | undefined {
  const judged = settings.filter(([name]) => !REPORTED.includes(name));
  const statements = judged.map(([name, value]) => `SET ${quoteName(name)} = '${value.replaceAll("'", "''")}'`);
  return statements.join("; ") || undefined;
}
