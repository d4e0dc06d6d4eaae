import type { Effect } from "#core/contract/effect.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import { POSTGRES_PORT } from "#crds/policy.ts";

const LOOPBACK = ["127.0.0.1", "localhost"];
/** These can send psql elsewhere than its flags say. */
const OTHER_ADDRESS = /\b(host|hostaddr|port|service)\s*=|PG(HOST|PORT|SERVICE)|\\c(onnect)?\b/;

export const isPsqlStatement = ({ shell, sql }: Effect): boolean => shell?.program === "psql" && sql !== undefined;

/** Whether psql will send this statement to a declared endpoint through the sidecar. `line` is the whole call. */
export function reachesDatabase(effect: Effect, line: string, ruleset: Ruleset, redirected: boolean): boolean {
  if (!isPsqlStatement(effect) || OTHER_ADDRESS.test(line)) return false;
  const [address, ...others] = addresses(effect.shell?.args ?? []);
  if (!address || others.length > 0) return false;
  return ruleset.endpoints.some(({ protocol, host, port = POSTGRES_PORT, localPort }) => {
    // Passthrough comes first, and may list the same server under another name.
    if (protocol !== "PostgreSQL" || ruleset.passthrough.some((one) => (one.port ?? port) === port)) return false;
    if (LOOPBACK.includes(address.host)) return address.port === localPort;
    return redirected && !host.includes("*") && matchesHost(host, address.host) && address.port === port;
  });
}

/** Every address that the arguments name, in flags or as a URL. */
function addresses(args: string[]): { host: string; port: number }[] {
  const values = (short: string, long: string): string[] =>
    args.flatMap((arg, index) => {
      if (arg === short || arg === long) return args[index + 1] ?? [];
      if (arg.startsWith(`${long}=`)) return arg.slice(long.length + 1);
      return arg.startsWith(short) ? arg.slice(short.length) : [];
    });
  const [hosts, ports] = [values("-h", "--host"), values("-p", "--port").map(Number)];
  const urls = args.filter((arg) => arg.includes("postgres://") || arg.includes("postgresql://"));
  const inUrls = urls.map((url) => (URL.canParse(url) && ports.length === 0 ? new URL(url) : undefined));
  return [
    ...hosts.flatMap((host) => (ports.length > 0 ? ports : [POSTGRES_PORT]).map((port) => ({ host, port }))),
    ...inUrls.map((url) => ({ host: url?.hostname ?? "", port: Number(url?.port || POSTGRES_PORT) })),
  ];
}
