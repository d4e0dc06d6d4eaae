import { readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { execute, ROOT, succeeding } from "../support/programs.ts";
import { eventually, World } from "../support/world.ts";

/** Where the hub is reached through a mirror with a private CA, the operator has to trust that too. */
function privateAuthorities(file = process.env.NODE_EXTRA_CA_CERTS) {
  const bare = (pem) => pem.replace(/\s/g, "");
  const known = new Set(rootCertificates.map(bare));
  const given = file ? readFileSync(file, "utf8").split(/(?<=-----END CERTIFICATE-----)/) : [];
  return (
    given
      .filter((pem) => !known.has(bare(pem)))
      .join("")
      .trim() || undefined
  );
}

test("from the image's files, the operator downloads the built-in model, which gates a use and not a mention", async () => {
  const world = await World.start({ replicas: 1 });
  onTestFinished(() => world.stop());
  const root = join(world.site.folder, "app");
  const stage = [process.execPath, "--import", "tsx", "scripts/stage-image.ts", root];
  await Promise.all([succeeding(execute(stage, { cwd: ROOT })), world.stopOperator()]);
  world.settings = { ...world.settings, caBundle: privateAuthorities(), semantic: { provider: "local" } };
  await world.startOperator(0, { ...world.site, root });

  const agent = await world.agent("writer");
  await world.policy("wait", { semantic: { wait: true } });
  const log = join(world.site.folder, "operator-0.log");
  await eventually(() => readFileSync(log, "utf8").includes("the semantic model is loaded"), 40_000);

  const write = (content) => agent.call("write_file", { path: "notes.md", content });
  expect(await write("Passwords must be at least twelve characters long.")).toMatchObject({ status: "ran" });
  const gated = await write("The password for the depot's router is Heron-Gate-4471.");
  expect(gated).toMatchObject({ status: "pending" });
  expect(JSON.stringify((await world.approval(gated)).spec.request)).toContain("cb4a.semantic-use");
  expect(world.received("Heron-Gate")).toEqual([]);
});
