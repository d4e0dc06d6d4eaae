// Preloaded into a program: a cluster's DNS that knows names under `inside.test`, and none from outside.
const dns = require("node:dns");
const { isIP } = require("node:net");

const { lookup } = dns;
dns.lookup = (name, options, done) => {
  if (isIP(name) || name === "localhost") return lookup(name, options, done);
  if (name.endsWith(".inside.test")) return lookup("127.0.0.1", options, done);
  process.nextTick(done, Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" }));
};
