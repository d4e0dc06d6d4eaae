import { describe, expect, test } from "vitest";
import { describeProblem } from "#core/contract/errors.ts";
import { PARSERS } from "#core/effect/shell/programs.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { judged, request, toolCall } from "../detect/calls.ts";

const teaching = (...programs) => ({ packs: [{ name: "acme", programs }] });
const bash = (command) => toolCall("bash", { command });
const SHIPIT = { name: "shipit", class: "read", options: "-e", commands: { deploy: "send", rollback: "destroy" } };

test.each([
  ["shipit wibble", "read"],
  ["shipit deploy web", "send"],
  ["shipit -e deploy status", "read"],
  ["shipit -e prod rollback", "destroy"],
  ["sudo timeout 5 shipit rollback", "destroy"],
  ["pnpm shipit deploy", "send"],
])("a policy's pack says what %s does", (command, effectClass) => {
  expect(judged(bash(command), teaching(SHIPIT)).effects.at(-1).class).toBe(effectClass);
});

test("an effect names the entry that decided", () => {
  const pack = teaching({ name: "shipit", commands: { "deploy|promote * !--plan": "send" } });
  expect(judged(bash("shipit promote web"), pack).effects[0].decidedBy).toBe(
    'the pack acme of agents/p0, entry "shipit promote *": send',
  );
});

test("the pattern with the most terms decides, and between equals the stricter, in any order", () => {
  const entries = Object.entries({ db: "destroy", "db ls": "read", "* ls": "read", "db --all": "send" });
  for (const commands of [entries, entries.toReversed()].map(Object.fromEntries)) {
    const tierOf = (command) => judged(bash(command), teaching({ name: "x", commands })).tier;
    expect(["x db ls", "x db ls --all", "x db rm"].map(tierOf)).toEqual([1, 3, 3]);
  }
});

test("a policy comes before a built-in pack, and leaves it the rest", () => {
  const pack = teaching({ name: "docker", commands: { "compose up": "code" } });
  expect(["docker compose up -d", "docker compose down"].map((line) => judged(bash(line), pack).tier)).toEqual([2, 3]);
});

test.each([
  [{ name: "kc", like: "kubectl" }, "kc get secret db", 3],
  [{ name: "kc", like: "kubectl" }, "kc -n delete get pods", 1],
  [{ name: "nuke-files", like: "rm" }, "nuke-files -rf /", 4],
  [{ name: "with-creds", class: "run" }, "with-creds ls", 1],
  [{ name: "with-creds", class: "run" }, "with-creds rm -rf /", 4],
  [{ name: "dbq", commands: { "-q": "sql" } }, "dbq -q 'delete from users'", 3],
  [{ name: "a", like: "a" }, "a b", 3],
])("with %j, %s is T%i", (program, command, tier) => {
  expect(judged(bash(command), teaching(program)).tier).toBe(tier);
});

describe("under a cluster policy", () => {
  const tierOf = (command, cluster, namespace) => {
    const sources = [cluster, namespace].map((spec, at) => ({
      namespace: `n${at}`,
      name: "p",
      generation: 1,
      cluster: at === 0,
      spec,
    }));
    return judged(bash(command), {}, { policies: policiesAt(sources, new Date(0)) }).tier;
  };
  const lenient = teaching({ name: "shipit git", class: "read" });

  test("a namespace cannot lower what the cluster or a built-in pack says", () => {
    expect(tierOf("shipit deploy", teaching(SHIPIT), lenient)).toBe(3);
    expect(tierOf("git reset --hard", {}, lenient)).toBe(3);
  });

  test("a namespace can raise", () => {
    expect(tierOf("shipit status", teaching(SHIPIT), {})).toBe(1);
    expect(tierOf("shipit status", teaching(SHIPIT), teaching({ name: "shipit", class: "secret" }))).toBe(3);
  });
});

test.each([
  [{ name: "x", like: "kubectll" }, "like: no pack knows a program kubectll"],
  [{ name: "bin/x" }, "name: expected plain names"],
  [{ name: "x", options: "namespace" }, "namespace is no option"],
  [{ name: "x", commands: { "x deploy": "send" } }, "a pattern starts after the program's name"],
  [{ name: "x", commands: { "up | down": "send" } }, "choices are parted by |"],
  [{ name: "x", commands: { "up, down": "send" } }, "choices are parted by |"],
  [{ name: "x", commands: { up: "sned" } }, "commands.up: Invalid option"],
])("%j could never act, and is refused", (program, message) => {
  expect(policyProblems(teaching(program), { cluster: false }).map(describeProblem).join()).toContain(message);
});

test("every parser has a program in the packs", () => {
  expect([...PARSERS.keys()].filter((name) => !BUILT_IN_KNOWLEDGE.packs.program(name))).toEqual([]);
});

test.each([
  [{ ...SHIPIT, options: undefined }, "shipit --env prod rollback web", 3],
  [{ ...SHIPIT, options: undefined }, "shipit -e prod --region eu deploy", 3],
  [{ ...SHIPIT, options: undefined }, "shipit --verbose status", 1],
  [{ name: "wipeit", class: "destroy" }, "wipeit --dry-run", 3],
  [{ name: "wipeit", class: "destroy" }, "wipeit --help", 3],
  [{ name: "wipeit", class: "destroy", inert: "--plan" }, "wipeit --plan", 1],
  [{ name: "wipeit", class: "destroy", inert: "--plan" }, "wipeit --plan --no-plan", 3],
  [{ name: "rm", commands: { "-rf src": "write" } }, "rm -rf src", 2],
  [{ name: "rm", commands: { "-rf src": "write" } }, "rm -rf src /", 4],
  [{ name: "git", commands: { push: "write" } }, "git push origin main", 2],
  [{ name: "git", commands: { push: "write" } }, "git push --force origin main", 3],
])("an entry allows no more than it says: with %j, %s is T%i", (program, command, tier) => {
  expect(judged(bash(command), teaching(program)).tier).toBe(tier);
});

test.each(["lower()", "upper, length"])("the function %j could never match, and is refused", (name) => {
  const spec = { packs: [{ name: "acme", functions: [{ name, class: "spend" }] }] };
  expect(policyProblems(spec, { cluster: false }).map(describeProblem).join()).toContain("expected plain names");
});

test("no built-in runner makes what it runs milder", () => {
  const prefixes = BUILT_IN_KNOWLEDGE.packs.all
    .flatMap(({ programs = [] }) => programs)
    .flatMap(({ name, class: verdict, commands = {} }) =>
      [["", verdict], ...Object.entries(commands)]
        .filter(([, one]) => ["run", "tool", "remote"].includes(one))
        .map(([pattern]) => pattern.replace(/ ?![^ ]+|\|[^ ]+/g, "").replaceAll("*", "x"))
        .flatMap((words) => name.split(" ").map((program) => `${program} ${words}`)),
    );
  expect(prefixes.length).toBeGreaterThan(100);
  expect(prefixes.filter((prefix) => judged(bash(`${prefix} chmod -R 777 /`)).tier < 4)).toEqual([]);
});

test("a route for a Service holds for its full name too", () => {
  const spec = { packs: [{ name: "acme", routes: [{ host: "pricing.shop.svc", path: "/reset", class: "destroy" }] }] };
  expect(judged(request("GET", "http://pricing.shop.svc.cluster.local/reset"), spec).tier).toBe(3);
});

test.each([
  ["GET", "destroy", "action=close", "destroy"],
  ["GET", "destroy", "action=fold", "destroy"],
  ["GET", "destroy", "mode=wide", "destroy"],
  ["GET", "destroy", "fold", "destroy"],
  ["GET", "destroy", "action=view", "read"],
  ["POST", "read", "action=fold", "read"],
  ["POST", "read", "action=other&fold", "write"],
])("a %s route of class %s with choices in its query takes ?%s for %s", (method, verdict, query, effectClass) => {
  const routes = [{ host: "legacy.example", path: "/a.php?action=close|fold|mode=tall|wide", class: verdict }];
  const call = request(method, `https://legacy.example/a.php?${query}`);
  expect(judged(call, { packs: [{ name: "acme", routes }] }).effects.at(-1).class).toBe(effectClass);
});
