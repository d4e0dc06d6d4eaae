import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** An agent that knows nothing of CB4A: `node-agent URL TOOL ARGUMENTS` prints the result's text. */

const [url, name, args] = process.argv.slice(2);
const client = new Client({ name: "node-agent", version: "1.0.0" });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
console.log((await client.callTool({ name, arguments: JSON.parse(args) })).content[0].text);
await client.close();
