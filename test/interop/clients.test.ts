import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateTableCommand, DynamoDBClient, ListTablesCommand } from "@aws-sdk/client-dynamodb";
import * as grpc from "@grpc/grpc-js";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import dynalite from "dynalite";
import { HttpsProxyAgent } from "https-proxy-agent";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { pause } from "#runtime/backoff.ts";
import { listen } from "#runtime/listen.ts";
import { approveLatest, requestsOf, shellBehind, startRegistry } from "../support/agent-tools.ts";
import { startGitServer } from "../support/git-server.ts";
import { succeeding } from "../support/programs.ts";
import { githubToken } from "../support/secrets.ts";
import { privateTls, sendJson, serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
let tls;
let sidecar;
let sh;

beforeAll(async () => {
  tls = await privateTls();
  world = await World.start({ values: { caBundle: tls.ca } });
  sidecar = await world.sidecar("coder");
  sh = shellBehind(world, sidecar);
});
afterAll(() => world?.stop());

const approve = () => approveLatest(world, "coder");

describe("git, against git http-backend over TLS", () => {
  let server;
  const commit = (name, content = name) =>
    succeeding(sh(`cd api && echo '${content}' > ${name} && git add . && git commit -qm ${name}`));
  const push = (args = "origin main") => sh(`git -C api push ${args}`);
  beforeAll(async () => {
    server = await startGitServer(join(world.site.folder, "git"), tls);
  });

  test("a clone asks nobody, and an approved push is bound to its commits", async () => {
    await succeeding(sh(`git clone -q ${server.url}`));
    expect(await requestsOf(world, "coder")).toEqual([]);
    await commit("one");
    expect((await push()).stderr).toMatch(/remote: .*needs a person's approval/);
    await approve();
    await commit("two");
    expect((await push()).code).toBe(1);
    expect(server.pushes()).toBe(0);
    await succeeding(push("origin HEAD~1:main"));
    expect(server.git("log", "--format=%s", "main")).toBe("one\nBegin");
  });

  test("a clear rule lets agent branches through, and neither a forced push nor a credential", async () => {
    const when =
      'has(effect.git) && !effect.git.force && size(effect.git.refs) > 0 && effect.git.refs.all(ref, ref.startsWith("refs/heads/agent/"))';
    await world.policy("branches", { clear: [{ name: "agent-branches", when }] });
    await succeeding(push("origin HEAD:refs/heads/agent/fix"));
    await commit("three");
    await succeeding(push("origin HEAD:agent/fix"));
    await succeeding(sh("git -C api commit -q --amend -m rewritten"));
    expect((await push("--force origin HEAD:agent/fix")).stderr).toContain("needs a person's approval");
    await commit("config", `token=${githubToken()}`);
    expect((await push("origin HEAD:refs/heads/agent/leak")).stderr).toContain("blocked");
    expect(server.git("log", "-1", "--format=%s", "agent/fix")).toBe("three");
  });
});

describe("kubectl, against the API server", () => {
  test("reads, dry runs and watches pass, and a change runs once it is approved", async () => {
    await succeeding(sh("kubectl get namespaces && kubectl create configmap note --dry-run=server"));
    const watch = spawn("kubectl", ["get", "configmaps", "--watch", "-o", "name"], { env: sh.env });
    onTestFinished(() => void watch.kill());
    expect((await sh("kubectl create configmap note")).stderr).toContain("needs a person's approval");
    expect((await approve()).effects[0].summary).toContain("create configmap");
    await succeeding(sh("kubectl create configmap note"));
    expect(String(await once(watch.stdout, "data"))).toContain("configmap/note");
  });

  test.each([
    { command: "kubectl get secrets", answer: "Error from server (Forbidden): " },
    { command: "kubectl label namespace agents cb4a.io/inject-", answer: "The call was blocked" },
    { command: "kubectl delete mutatingwebhookconfiguration cb4a-operator", answer: "The call was blocked" },
  ])("$command is stopped", async ({ command, answer }) => {
    expect((await sh(command)).stderr).toContain(answer);
  });
});

describe("curl", () => {
  test("a redirect comes back to the client, a form waits for approval, and a secret in a URL is blocked", async () => {
    const api = await serve(
      ({ url }, response) =>
        url === "/old" ? response.writeHead(302, { location: "/new" }).end() : sendJson(response, { url }),
      tls,
    );
    expect((await sh(`curl -sSL ${api.url}/old`)).stdout).toBe('{"url":"/new"}');
    const upload = `curl -sS -F title=Report -F file=@kubeconfig.txt ${api.url}/v1/documents`;
    writeFileSync(join(sh.cwd, "kubeconfig.txt"), "plain text");
    expect(JSON.parse((await sh(upload)).stdout).status).toBe("pending");
    await approve();
    expect((await sh(upload)).stdout).toBe('{"url":"/v1/documents"}');
    expect(JSON.parse((await sh(`curl -sS ${api.url}/search?q=${githubToken()}`)).stdout).status).toBe("blocked");
    expect(api.requests.map(({ url }) => url)).toEqual(["/old", "/new", "/v1/documents"]);
  });

  test.each(["résumé.txt", "報告.txt"])("the name of the download %s arrives byte for byte", async (name) => {
    const head = `HTTP/1.1 200 OK\r\ncontent-length: 2\r\ncontent-disposition: attachment; filename="${name}"`;
    const files = await serve((_request, { socket }) => socket.end(`${head}\r\n\r\nok`), tls);
    expect((await sh(`curl -sSi ${files.url}/file`)).stdout).toContain(`filename="${name}"`);
  });

  test("an upload and a download far over the memory limit arrive unchanged", async () => {
    const content = randomBytes(60 * 2 ** 20);
    const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
    const store = await serve(({ method }, response, body) =>
      response
        .writeHead(200, { "content-type": "application/octet-stream" })
        .end(method === "PUT" ? hashOf(body) : content),
    );
    await succeeding(sh(`curl -sS -o large.bin ${store.url}/large.bin`));
    await sh(`curl -sS -T large.bin ${store.url}/copy.bin`);
    await approve();
    expect((await sh(`curl -sS -T large.bin ${store.url}/copy.bin`)).stdout).toBe(hashOf(content));
  });

  test("a client that gives up ends the server's request too", async () => {
    let closed = false;
    const quiet = await serve((_request, response) =>
      response
        .on("close", () => {
          closed = true;
        })
        .writeHead(200, { "content-type": "text/plain" })
        .write("begun\n"),
    );
    expect((await sh(`curl -sN -m 1 ${quiet.url}/log`)).stdout).toBe("begun\n");
    await eventually(() => closed);
  });
});

test("npm install, with its audit, asks nobody", async () => {
  const [registry, before] = [
    await startRegistry(join(world.site.folder, "registry")),
    await requestsOf(world, "coder"),
  ];
  expect(
    await succeeding(
      sh(
        `mkdir app && cd app && echo {} > package.json && npm install -s tiny --registry ${registry.url} && node -p 'require("tiny")'`,
      ),
    ),
  ).toBe("42\n");
  await eventually(async () => (await world.cb4a(["trace"])).stdout.includes("tiny.tgz"));
  expect(await requestsOf(world, "coder")).toHaveLength(before.length);
});

test("the AWS SDK reads freely, and its re-signed retry matches the approval", async () => {
  const endpoint = `http://127.0.0.1:${await listen(dynalite({ createTableMs: 0 }).unref(), 0, "127.0.0.1")}`;
  const credentials = {
    accessKeyId: `AKIA${randomBytes(8).toString("hex").toUpperCase()}`,
    secretAccessKey: randomBytes(30).toString("base64"),
  };
  const client = new DynamoDBClient({
    endpoint,
    region: "eu-west-1",
    credentials,
    requestHandler: new NodeHttpHandler({ httpAgent: new HttpsProxyAgent(sidecar.proxyUrl) }),
  });
  const table = {
    TableName: "orders",
    BillingMode: "PAY_PER_REQUEST",
    KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
  };
  await expect(client.send(new CreateTableCommand(table))).rejects.toMatchObject({ name: "CB4APending" });
  expect((await client.send(new ListTablesCommand())).TableNames).toEqual([]);
  await approve();
  await pause(1000);
  await client.send(new CreateTableCommand(table));
  expect((await client.send(new ListTablesCommand())).TableNames).toEqual(["orders"]);
});

test("a gRPC method is judged by its name", async () => {
  const codec = Object.fromEntries(
    ["requestSerialize", "requestDeserialize", "responseSerialize", "responseDeserialize"].map((name) => [
      name,
      (bytes) => bytes,
    ]),
  );
  const service = Object.fromEntries(
    ["GetUser", "DeleteUser"].map((name) => [
      name,
      { path: `/shop.Users/${name}`, requestStream: false, responseStream: false, ...codec },
    ]),
  );
  const [server, served] = [new grpc.Server(), []];
  server.addService(
    service,
    Object.fromEntries(
      Object.keys(service).map((name) => [name, ({ request }, reply) => reply(null, served.push(name) && request)]),
    ),
  );
  const port = await new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_error, bound) => resolve(bound)),
  );
  onTestFinished(() => server.forceShutdown());
  vi.stubEnv("grpc_proxy", sidecar.proxyUrl).stubEnv("no_grpc_proxy", "none.test");
  const client = new (grpc.makeGenericClientConstructor(service, "Users"))(
    `127.0.0.1:${port}`,
    grpc.credentials.createInsecure(),
  );
  const call = (name) =>
    new Promise((resolve) =>
      client[name](Buffer.from([0x0a, 0x01, 0x37]), (error) => resolve(error?.code ?? grpc.status.OK)),
    );

  expect([await call("GetUser"), await call("DeleteUser")]).toEqual([grpc.status.OK, grpc.status.PERMISSION_DENIED]);
  await approve();
  expect(await call("DeleteUser")).toBe(grpc.status.OK);
  expect(served).toEqual(["GetUser", "DeleteUser"]);
});
