import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { stringify } from "yaml";
import packageJson from "../package.json" with { type: "json" };

/** Writes the plugin's archive and its Krew manifest, given the URL at which the archive will be served. */

const [uri, folder = "dist/krew"] = process.argv.slice(2);
if (!uri) throw new Error("usage: npm run krew -- ARCHIVE_URL [FOLDER]");

await mkdir(folder, { recursive: true });
const archive = `${folder}/kubectl-cb4a.tar.gz`;
execFileSync("tar", [
  "-czf",
  archive,
  "LICENSE",
  "package.json",
  "dist/kubectl-cb4a.js",
  "dist/kubectl-cb4a",
  "dist/inspector",
  "node_modules/libpg-query",
]);

const manifest = {
  apiVersion: "krew.googlecontainertools.github.com/v1alpha2",
  kind: "Plugin",
  metadata: { name: "cb4a" },
  spec: {
    version: `v${packageJson.version}`,
    shortDescription: "Approve and audit the tool calls of AI agents",
    description: packageJson.description,
    caveats: "This plugin needs Node 20.20 or later on PATH.",
    platforms: [
      {
        selector: { matchExpressions: [{ key: "os", operator: "In", values: ["linux", "darwin"] }] },
        uri,
        sha256: createHash("sha256")
          .update(await readFile(archive))
          .digest("hex"),
        bin: "dist/kubectl-cb4a.js",
      },
    ],
  },
};
await writeFile(`${folder}/cb4a.yaml`, stringify(manifest));
