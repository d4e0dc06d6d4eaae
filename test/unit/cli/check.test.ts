import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { readPolicies } from "#cli/check/policy-files.ts";
import { CLI, execute, ROOT } from "../../support/programs.ts";
import { githubToken } from "../detect/calls.ts";

const folder = mkdtempSync(join(tmpdir(), "cb4a-check-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const read = (...paths) => readPolicies(paths, { namespace: "default", operatorNamespace: "cb4a-system" });
const HEAD = "apiVersion: cb4a.io/v1alpha1\nkind: Cb4aPolicy\nmetadata: {name: p}\n";
const CLEAN = `${HEAD}spec:\n  deny:\n    - {name: a, pattern: x}\n`;
const OBJECT = {
  apiVersion: "cb4a.io/v1alpha1",
  kind: "Cb4aPolicy",
  metadata: { name: "p" },
  spec: { deny: [{ name: "a", pattern: "x" }] },
};

describe("a policy file", () => {
  test.each([
    ["CRLF, a BOM and comments", `\ufeff# ours\n${CLEAN}# end`.replaceAll("\n", "\r\n")],
    ["lone CRs", CLEAN.replaceAll("\n", "\r")],
    ["other kinds and empty documents", `---\n---\napiVersion: v1\nkind: Namespace\n---\n${CLEAN}---\n`],
    ["a List", JSON.stringify({ apiVersion: "v1", kind: "List", items: [{ kind: "Secret" }, OBJECT] })],
    ["JSON indented with tabs", JSON.stringify(OBJECT, null, "\t")],
    ["anchors and merges", `${HEAD}spec:\n  deny:\n    - <<: &base {pattern: x}\n      name: a\n`],
    ["a list that is left empty", `${CLEAN}  rules:\n`],
    ["what kubectl get prints", `${CLEAN}status: {observedGeneration: 3}\n`],
  ])("with %s reads like a clean one", async (_name, text) => {
    expect(await read(saved("variant.yaml", text))).toEqual([
      { namespace: "default", name: "p", generation: 1, cluster: false, spec: OBJECT.spec },
    ]);
  });

  test("in a folder is found among other files", async () => {
    for (const [name, text] of [
      ["README.md", ": not yaml"],
      [".git/x.yaml", ":"],
      ["kustomization.yaml", "resources: []"],
      ["team/p.YML", CLEAN],
    ])
      saved(`repo/${name}`, text);
    expect(await read(join(folder, "repo"))).toHaveLength(1);
  });

  test.each([
    [CLEAN.replace("pattern: x", "pattern: ("), "bad.yaml:6: spec.deny[0].pattern: bad RE2 pattern: missing closing )"],
    [`${CLEAN}  moed: Audit\n`, "bad.yaml:7: spec.moed: unknown field"],
    [`${CLEAN}  mode: Off\n`, 'Kubernetes reads a bare Off as a boolean: write "Off"'],
    [`${CLEAN}  deny: []\n`, "bad.yaml:7: Map keys must be unique"],
    [`${CLEAN}---\n${CLEAN}`, "bad.yaml:8: the policy default/p is also defined at"],
    [CLEAN.replace("Cb4aPolicy", "CB4APolicy"), "bad.yaml:2: kind:"],
    [CLEAN.replace("kind: ", "kind:\u00a0"), "no-break spaces"],
    ["kind: Namespace", "it holds no Cb4aPolicy"],
    [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "it is not UTF-8 text"],
  ])("with a mistake says where and why: %#", async (text, message) => {
    await expect(read(saved("bad.yaml", text))).rejects.toThrow(message);
  });
});

describe("kubectl cb4a check", () => {
  const check = (args, lines = []) =>
    execute([...CLI, "check", ...args], {
      input: lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\r\n"),
      cwd: ROOT,
    });

  test("passes the examples, whose policy is the one in the docs", async () => {
    expect(await check(["--policy", "examples/policies", "examples/calls.jsonl"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("5 calls judged, 0 expectations missed"),
    });
    const documented = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/policy.md"), "utf8"))[1];
    expect(await read(saved("documented.yaml", documented))).toEqual(await read(join(ROOT, "examples/policies")));
  });

  test("prints a line for each call, in order, with no secret in it, and exits 1 on a missed expectation", async () => {
    const rows = [
      `\ufeff${JSON.stringify({ id: "a", tool: "get_issue", description: "Get one issue", server: "github", label: "ignored", expect: "1" })}`,
      "",
      {
        id: 2,
        http: { method: "DELETE", url: "https://api.example.com/v1/users/7", headers: {}, body: "" },
        expect: 1,
      },
      { tool: "bash", arguments: { command: "cat notes" }, result: githubToken, session: null },
      { tool: "bash", arguments: { command: `echo ${githubToken} > key` } },
    ];
    const { code, stdout, stderr } = await check(["-", "-o", "json"], rows);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { id: "a", tier: 1, action: "allow", effects: [{ class: "read" }], findings: [] },
      { id: 2, tier: 3, action: "gate", effects: [{ class: "destroy" }] },
      { id: "4", tier: 4, action: "block", findings: [{ rule: "cb4a.result-credential", tier: 4 }] },
      { id: "5", tier: 4, action: "block" },
    ]);
    expect(stdout).not.toContain(githubToken);
    expect([code, stderr]).toEqual([1, "stdin:3: expected T1, and got T3 gate\n"]);
  });

  test("names each bad line, judges the others, and exits 2", async () => {
    const { code, stdout, stderr } = await check(
      [],
      ["{", { tool: "bash", arguments: "ls" }, {}, '{"tool":"a","tool":"b"}', { id: "good", tool: "list_files" }],
    );
    expect([code, stdout.slice(0, 16)]).toEqual([2, "T1 allow   good:"]);
    expect(stderr).toMatch(
      /stdin:1: malformed JSON.*stdin:2: arguments: expected an object.*stdin:3: a call needs either.*stdin:4: duplicate JSON key/s,
    );
    expect(await check([saved("empty.jsonl", "")])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("it holds no calls"),
    });
    expect(await check(["absent.jsonl"])).toMatchObject({
      code: 2,
      stderr: "error: absent.jsonl: there is no such file\n",
    });
  });
});

describe("a policy's packs", () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/packs.md"), "utf8"));
  const call = JSON.stringify({ tool: "bash", arguments: { command: "shipit deploy" } });
  const checkWith = (policy) =>
    execute([...CLI, "check", saved("call.jsonl", call), "--policy", saved("packs.yaml", policy)]);

  test("in the manual pass their cases, and explain a call", async () => {
    const { code, stdout, output } = await checkWith(example);
    expect(output).toContain("3 pack cases judged, 0 missed");
    expect(stdout).toContain('send, by the pack acme of agents/our-tools, entry "shipit deploy": send');
    expect(code).toBe(0);
  });

  test("fail the check where a case is missed", async () => {
    const { code, output } = await checkWith(example.replace("rollback: destroy", "rollback: write"));
    expect(output).toContain("pack acme: sudo shipit rollback web: expected T3, and got T2");
    expect(code).toBe(1);
  });
});
