import dns from "node:dns";

/**
 * Loaded into each sidecar in place of cluster DNS. Names under .test are on loopback, and no other name exists.
 * Agents skip their proxy for localhost, and cannot resolve these names, so the sidecar is their only way to a server.
 */
const lookup = dns.lookup;
dns.lookup = (name, ...rest) => {
  if (name.endsWith(".test") || name === "127.0.0.1") return lookup("127.0.0.1", ...rest);
  process.nextTick(rest.at(-1), Object.assign(new Error(`${name} is not a test server`), { code: "ENOTFOUND" }));
};
