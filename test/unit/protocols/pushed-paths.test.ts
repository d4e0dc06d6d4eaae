import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readPush } from "#core/effect/http/git.ts";
import { httpProposal } from "#core/effect/http/proposal.ts";
import { inspectPush } from "#sidecar/protocols/git/push.ts";
import { judged, privateKey } from "../detect/calls.ts";

/** The request that pushes a new branch with one file, in a pack that git itself made. */
function pushOf(path: string, content: string): Buffer {
  const cwd = mkdtempSync(join(tmpdir(), "cb4a-push-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (args: string, input = "") => execFileSync("git", args.split(" "), { cwd, input });
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), content);
  git("init -q");
  git("add .");
  git("-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm add");
  const update = `${"0".repeat(40)} ${git("rev-parse HEAD").toString().trim()} refs/heads/new\0report-status`;
  const commands = `${(update.length + 4).toString(16).padStart(4, "0")}${update}0000`;
  return Buffer.concat([Buffer.from(commands), git("pack-objects -q --revs --stdout", "HEAD\n")]);
}

test.each([
  ["crypto/tls/testdata/key.pem", 3],
  ["deploy/tls/key.pem", 4],
])("a push of a private key in %s is T%i, and the finding gives the whole path", (path, tier) => {
  const bytes = pushOf(path, privateKey());
  const body = inspectPush(readPush(bytes), bytes, false);
  const url = "https://git.example.com/shop.git/git-receive-pack";
  const decision = judged(httpProposal({ method: "POST", url, headers: {}, body }));
  expect(decision.tier).toBe(tier);
  expect(decision.findings.map(({ reason }) => reason).join()).toContain(path);
});
