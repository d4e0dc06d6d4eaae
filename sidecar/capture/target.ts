import { InvalidInput } from "#core/contract/errors.ts";
import { recently } from "#core/contract/memo.ts";

/** Where an agent's connection is going. */
export interface Target {
  host: string;
  port: number;
  /** False where only the address is known, so that the request's own Host names the destination. */
  named: boolean;
  /** Set where the agent asked for it by CONNECT. A tunnel holds no further request to a proxy. */
  tunnelled?: boolean;
}

export const formatAuthority = ({ host, port }: Target): string => `${host.includes(":") ? `[${host}]` : host}:${port}`;

/** As policy spells it: with no brackets and no final dot. */
export const hostName = (url: URL): string => url.hostname.replace(/^\[|\]$|\.$/g, "");

const AUTHORITY = /^([\w.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::(\d{1,5}))?$/i;

export const parseAuthority = recently((text): { host: string; port?: number } => {
  const [, name, port] = AUTHORITY.exec(text) ?? [];
  if (name === undefined || !URL.canParse(`http://${text}`)) throw new InvalidInput("the host is missing or malformed");
  return { host: hostName(new URL(`http://${name}`)), port: port === undefined ? undefined : Number(port) };
});

/** The one destination of a request, which is both judged and connected to. Names that disagree are refused. */
export function requestUrl(scheme: string, target: Target, hostHeader: string, path: string): URL {
  const claimed = parseAuthority(hostHeader);
  if ((target.named && claimed.host !== target.host) || (claimed.port ?? target.port) !== target.port) {
    throw new InvalidInput(`the Host header names ${hostHeader}, but the connection is to ${formatAuthority(target)}`);
  }
  if (!path.startsWith("/")) throw new InvalidInput("the request target must be a path");
  return new URL(`${scheme}://${formatAuthority({ ...target, host: claimed.host })}${path}`);
}
