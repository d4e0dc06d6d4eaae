import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { InvalidInput } from "#core/contract/errors.ts";
import { readPush } from "#core/effect/http/git.ts";
import { readPack } from "#sidecar/protocols/git/pack.ts";
import { inspectPush } from "#sidecar/protocols/git/push.ts";

const FILLER = Array.from({ length: 200 }, (_, line) => `line ${line} of a file that changes little\n`).join("");

describe.each(["sha1", "sha256"])("packs that git writes, with %s ids", (hash) => {
  const directory = mkdtempSync(join(tmpdir(), "cb4a-pack-"));
  afterAll(() => rmSync(directory, { recursive: true }));
  const git = (args, input?) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args.split(" ")], {
      cwd: directory,
      input,
    });
  const commit = (text, message = FILLER) => {
    writeFileSync(join(directory, "notes.txt"), FILLER + text);
    git("add .");
    git("commit -q --no-gpg-sign -F -", message);
    return git("rev-parse HEAD").toString().trim();
  };
  git(`init -q --object-format=${hash}`);
  const [first, second, , fourth] = ["one", "two", "three", "a fourth version"].map((text) => commit(text));
  git(`checkout -q --detach ${first}`);
  const sibling = commit("sibling", `a message that claims\n\nparent ${second}\n`);
  const none = "0".repeat(first.length);

  const pack = (tip, known, flags = "--delta-base-offset") =>
    git(`pack-objects -q --stdout --revs ${flags}`.trim(), `${tip}\n${known ? `^${known}\n` : ""}`);
  const inspect = (old, next, bytes, { ref = "refs/heads/main", truncated = false } = {}) => {
    const command = `${old} ${next} ${ref}\0report-status`;
    const body = Buffer.concat([
      Buffer.from(`${(command.length + 4).toString(16).padStart(4, "0")}${command}0000`),
      bytes,
    ]);
    return inspectPush(readPush(body), body, truncated);
  };
  const whole = { hash, budget: 1e6, truncated: false };

  test.each(["--delta-base-offset", ""])("every object gets the id that git gave it (%s)", (flags) => {
    const listed = git(`rev-list --objects --no-object-names ${fourth}`).toString().trim().split("\n");
    const { objects, complete } = readPack(pack(fourth, "", flags), whole);
    expect(objects.map(({ id }) => id).sort()).toEqual(listed.sort());
    expect(complete).toBe(true);
  });

  test.each([
    { name: "a new branch", push: () => inspect(none, fourth, pack(fourth)), force: false },
    {
      name: "a fast-forward of three commits",
      push: () => inspect(first, fourth, pack(fourth, first, "--thin")),
      force: false,
    },
    {
      name: "a sibling that names the old commit in its message",
      push: () => inspect(second, sibling, pack(sibling, first)),
      force: true,
    },
    { name: "a rewind", push: () => inspect(fourth, first, pack(first, fourth)), force: true },
    {
      name: "a moved tag",
      push: () => inspect(first, second, pack(second, first), { ref: "refs/tags/v1" }),
      force: true,
    },
    { name: "a deletion", push: () => inspect(first, none, Buffer.alloc(0)), force: true },
  ])("$name has force $force", ({ push, force }) => expect(push().arguments.force).toBe(force));

  test("a new file is read under its name, and a thin change by what it adds", () => {
    expect(inspect(none, first, pack(first)).attachments).toContainEqual({ path: "notes.txt", text: `${FILLER}one` });
    const texts = inspect(first, fourth, pack(fourth, first, "--thin")).attachments.map(({ text }) => text);
    expect(texts.join()).toContain("a fourth version");
  });

  test("two packings of one push have the same arguments", () => {
    expect(inspect(first, fourth, pack(fourth, first, "--thin")).arguments).toEqual(
      inspect(first, fourth, pack(fourth, first, "")).arguments,
    );
  });

  test("a pack past the budget, or cut short, is marked as not read whole", () => {
    expect(readPack(pack(fourth), { ...whole, budget: 10_000 }).complete).toBe(false);
    expect(inspect(none, fourth, pack(fourth).subarray(0, 900), { truncated: true }).arguments).toHaveProperty(
      "unscanned",
    );
  });

  test("bytes hidden after the pack are refused", () => {
    expect(() => readPack(Buffer.concat([pack(first), Buffer.from("hidden")]), whole)).toThrow("bytes follow the pack");
  });

  test("a damaged pack is read or refused as invalid, and never crashes the reader", () => {
    const bytes = pack(fourth);
    const survives = fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, value) => {
      try {
        readPack(Buffer.from(bytes).fill(value, at, at + 1), whole);
      } catch (error) {
        expect(error).toBeInstanceOf(InvalidInput);
      }
    });
    fc.assert(survives, { seed: 1, numRuns: 1000 });
  });
});
