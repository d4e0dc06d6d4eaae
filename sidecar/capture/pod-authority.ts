import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KeyPair } from "#runtime/certificates.ts";

const DAY_MS = 86_400_000;
const AUTHORITY_LIFETIME_MS = 3650 * DAY_MS;
export const LEAF_LIFETIME_MS = 30 * DAY_MS;

// Loaded on first use: a sidecar that sees no TLS does not pay for the library.
const certificates = () => import("#runtime/certificates.ts");

/** The pod's own CA. It is kept in a folder that only the sidecar mounts, and so outlives a sidecar's restart. */
export async function podAuthority(stateFolder: string): Promise<KeyPair> {
  const file = join(stateFolder, "authority.json");
  if (existsSync(file)) return JSON.parse(await readFile(file, "utf8"));
  const authority = await (await certificates()).createAuthority("CB4A pod CA", AUTHORITY_LIFETIME_MS);
  await writeFile(`${file}.new`, JSON.stringify(authority), { mode: 0o600 });
  await rename(`${file}.new`, file);
  return authority;
}

export async function leafFor(authority: KeyPair, host: string): Promise<KeyPair> {
  return (await certificates()).issueCertificate(authority, [host], LEAF_LIFETIME_MS);
}
