// The trial's wrapper preloads this. Before Node had `--use-env-proxy`, its fetch ignored the proxy variables.
if (!process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  try {
    const { EnvHttpProxyAgent, setGlobalDispatcher } = require("undici");
    setGlobalDispatcher(new EnvHttpProxyAgent());
  } catch (error) {
    console.error(`CB4A: fetch in Node ${process.version} will go round the proxy, unjudged: ${error.message}`);
  }
}
