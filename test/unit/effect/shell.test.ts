import fc from "fast-check";
import { expect, test } from "vitest";
import { InvalidInput } from "#core/contract/errors.ts";
import { MAX_COMMAND_LENGTH, shellEffects } from "#core/effect/shell/shell.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { growsLinearly } from "./growth.ts";
import { judge } from "./judge.ts";

const effectsOf = (command) => shellEffects(command, BUILT_IN_KNOWLEDGE);

test("each part of a line is an effect with its own text", () => {
  expect(effectsOf("cd /app && sudo rm -rf 'old data' | tee log.txt")).toMatchObject([
    { class: "read", text: "cd /app" },
    { class: "destroy", target: "/app/old data", reversible: false, shell: { program: "rm" } },
    { class: "write", target: "/app/log.txt" },
  ]);
});

test.each(["", "# a comment", "A=1"])("%j still has an effect", (command) => {
  expect(effectsOf(command)).toMatchObject([{ class: "read", target: expect.stringMatching(/./) }]);
});

test("a file has one target, whichever tool deletes it", () => {
  const [byTool] = judge("delete_file", { path: "/data//a.csv" }).effects;
  expect(effectsOf("cd /data; rm ./a.csv")[1]).toMatchObject({ class: byTool?.class, target: byTool?.target });
});

test.each([
  ["git push origin main", true],
  ["git push https://github.com/acme/api.git", true],
  ["kubectl delete pod api", true],
  ["curl -X DELETE https://api.example.com/users/7", true],
  ["git push git@github.com:acme/api.git", false],
  ["git push ../mirror", false],
  ["curl -X DELETE http://127.0.0.1:9200/orders", false],
  ["curl -X DELETE --unix-socket /run/app.sock http://app/users/7", false],
  ["docker rm db", false],
  ["gh auth token", false],
  ["ssh web1 kubectl delete pod api", false],
])("whether %s is judged again on the wire: %s", (command, reachesWire) => {
  expect(effectsOf(command).map((effect) => effect.reachesWire ?? false)).toEqual([reachesWire]);
});

test.each(["pytest", "npm test", "./build.sh", "make", "python app.py"])("%s runs code", (command) => {
  expect(effectsOf(command)).toMatchObject([{ class: "write", runsCode: true }]);
});

test.each([
  { name: "too long", command: "a".repeat(MAX_COMMAND_LENGTH + 1), message: /characters long/ },
  { name: "wrapped too deep", command: `${"sudo ".repeat(100)}ls`, message: /nests over/ },
  { name: "a script that runs itself", command: "echo 'sh a' > a; sh a", message: /nests over/ },
  { name: "too many parts", command: "ls;".repeat(20_000), message: /too many parts/ },
  { name: "an explosion of braces", command: `ls ${"{a,b}".repeat(30)}`, message: /expands to over/ },
  {
    name: "an explosion of loops",
    command: `${"for a in 1 2 3 4; do ".repeat(20)}ls${"; done".repeat(20)}`,
    message: /too many parts/,
  },
])("a command is refused where it is $name", ({ command, message }) => {
  expect(() => effectsOf(command)).toThrow(message);
});

function effectsOrRefusal(command: string): number {
  try {
    return effectsOf(command).length;
  } catch (error) {
    if (error instanceof InvalidInput) return 1;
    throw error;
  }
}

const PIECES = `rm -rf / find xargs -exec {} ; | && $( ) ( ' " \` sh -c sudo ssh curl -X -d git push psql python -m tar
  kubectl exec -- > < <<E \n for in do done $A A=1 { } constructor __proto__ env tmux dd cp npx http://a`.split(/ +/);

test("any line has an effect or is refused as invalid", () => {
  const words = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ maxLength: 3 })), { maxLength: 12 });
  fc.assert(
    fc.property(words, (line) => effectsOrRefusal(line.join(" ")) > 0),
    { numRuns: 3000, seed: 1 },
  );
});

const STARTS = ["", "rm ", "cat ", "curl ", "git ", "aws ", "npx ", "find ", "sed ", "awk ", "psql -c ", "python -c "];
const MOTIFS = ["a", "a ", "/", "-a ", "$(", "(", "{", "@", "$a", "a=", "\\d\n", "run(", "/.ssh", "*"];

test.each(STARTS)(
  "a long run of one motif after %j takes no more than linear time",
  (start) => {
    for (const motif of MOTIFS) {
      const judgeRun = (size) => {
        const text = motif.repeat(size / motif.length);
        for (const command of [start + text, `${start}'${text}'`]) effectsOrRefusal(command);
      };
      expect(growsLinearly(judgeRun, 12_000), motif).toBe(true);
    }
  },
  60_000,
);
