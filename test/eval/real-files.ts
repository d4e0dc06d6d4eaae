import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { decide } from "#core/decide/decide.ts";
import { scanResult } from "#core/decide/result.ts";
import { httpProposal } from "#core/effect/http/proposal.ts";
import { policiesAt } from "#core/policy/policies.ts";
import type { Finding } from "#crds/request.ts";
import { toolCall } from "../unit/detect/calls.ts";

const MAX_BYTES = 2 ** 20;
const ORIGIN = { namespace: "eval", serviceAccount: "agent", workload: "Deployment/agent" };
const policies = policiesAt([], new Date());

export interface JudgedFile {
  path: string;
  /** Why it was withheld when it was read, or blocked when it was pushed. */
  withheld: string[];
  blocked: string[];
}

/**
 * Judges the text files under some folders, none of which should hold a live secret. A hash of its path puts each file
 * in one of `parts` parts, so that some can be kept aside.
 */
export function judgeFiles(folders: string[], part: number, parts: number): JudgedFile[] {
  const isChosen = (path: string): boolean =>
    createHash("sha256").update(path).digest().readUInt16BE() % parts === part;
  return folders.flatMap((folder) =>
    filesUnder(folder)
      .filter((path) => isChosen(relative(folder, path)) && statSync(path).size <= MAX_BYTES)
      .flatMap((path) => {
        const bytes = readFileSync(path);
        if (bytes.length === 0 || bytes.includes(0)) return [];
        return { path, ...judgeFile(relative(dirname(folder), path), bytes.toString()) };
      }),
  );
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesUnder(path);
    return entry.isFile() ? path : [];
  });
}

function judgeFile(path: string, text: string): Omit<JudgedFile, "path"> {
  const scan = scanResult(text, toolCall("read_file", { path }), policies.ruleset);
  const push = httpProposal({
    method: "POST",
    url: "https://git.example.com/shop.git/git-receive-pack",
    headers: {},
    body: { arguments: {}, attachments: [{ path, text }] },
  });
  const { findings } = decide(push, { origin: ORIGIN, policies });
  return { withheld: scan.verdict === "withhold" ? blocking(scan.findings) : [], blocked: blocking(findings) };
}

const blocking = (findings: Finding[]): string[] =>
  findings.filter(({ tier }) => tier === 4).map(({ rule, reason }) => `${rule}: ${reason}`);
