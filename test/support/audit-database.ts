import { randomBytes } from "node:crypto";
import { mkdtemp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { rotateSigningKey, signingKeys } from "#operator/cluster/signing-keys.ts";
import { openAuditTrail } from "#operator/database/audit-trail.ts";
import { OperatorMetrics } from "#operator/metrics.ts";
import { createLog } from "#runtime/log.ts";
import { freePorts } from "#trial/ports.ts";
import { findPostgres, LocalPostgres } from "#trial/postgres.ts";
import { execute, ROOT, succeeding } from "./programs.ts";

const findPrograms = () => findPostgres(join(ROOT, ".cb4a"));

export async function createAuditServer() {
  const access = { ...(await freePorts("port")), password: randomBytes(16).toString("hex") };
  return LocalPostgres.create(await findPrograms(), access);
}

/** A copy of the folder that the test run made is ten times cheaper than initdb. */
async function copyAuditServer(template: string) {
  const folder = await mkdtemp(`${template}-`);
  await succeeding(execute(["cp", "-a", `${template}/.`, folder]));
  const access = { ...(await freePorts("port")), password: await readFile(join(folder, "password"), "utf8") };
  return new LocalPostgres(await findPrograms(), folder, access);
}

/** A real server with nothing in it. */
export async function startAuditServer(settings = { fsync: "off" }) {
  const template = process.env.TEST_POSTGRES_TEMPLATE;
  const server = await (template ? copyAuditServer(template) : createAuditServer());
  return server.start(join(server.folder, "log"), settings);
}

export const auditPorts = () => ({
  keys: { signing: signingKeys(rotateSigningKey({}, 0)), refresh: async () => {} },
  metrics: new OperatorMetrics([]),
  log: createLog("test"),
});

/** The operator's own code over a real server, with no cluster. `open` gives one more replica. */
export async function startAuditDatabase() {
  const server = await startAuditServer();
  const opened = [];
  const { keys, metrics, log } = auditPorts();
  function open(ports = {}, url = server.url) {
    const trail = openAuditTrail({ url, password: server.password }, { keys, log, metrics, ...ports });
    opened.push(trail);
    return trail;
  }
  async function stop() {
    await Promise.all(opened.map(({ database }) => database.close()));
    await server.remove();
  }
  return { ...open(), server, keys, metrics, open, stop };
}
