import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { program } from "#cli/program.ts";
import { PolicySpec } from "#crds/policy.ts";
import { ROOT } from "../support/programs.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const PAGES = ["README.md", "CONTRIBUTING.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);
const CODE_BLOCK = /^ *```(\w*)\n(.*?)^ *```/gms;

const blocks = (page: string, languages: string[]) =>
  [...read(page).matchAll(CODE_BLOCK)].filter(([, language]) => languages.includes(language)).map(([, , code]) => code);
const prose = (page: string) => read(page).replace(CODE_BLOCK, "");

/** As GitHub names them. */
const anchors = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** The words of each `kubectl cb4a` command, up to a comment, a pipe or a redirection. */
const commands = (page: string) =>
  blocks(page, ["sh", "console"])
    .flatMap((code) => [...code.matchAll(/(?<=^ *(?:\$ )?|\| )kubectl cb4a((?: +(?:"[^"]*"|'[^']*'|[^\s#|>]+))+)/gm)])
    .map(([, line]) => [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, a, b]) => a ?? b ?? word));

function parseOnly(words: string[]) {
  const root = program({ configFolder: "", editor: "", home: new URL(import.meta.url) });
  for (const command of root.commands) command.action(() => {}).configureOutput({ writeErr() {} });
  root.parse(words, { from: "user" });
}

const defaults = parse(read("charts/cb4a/values.yaml"));
const areValues = new Ajv({ strict: false, logger: false }).compile(JSON.parse(read("charts/cb4a/values.schema.json")));
const isMap = (value) => value?.constructor === Object;
/** As Helm lays values over the chart's own. */
const merge = (under, over) =>
  isMap(under) && isMap(over)
    ? { ...under, ...Object.fromEntries(Object.keys(over).map((key) => [key, merge(under[key], over[key])])) }
    : over;

function faultsOf(example) {
  const isPolicy = example.kind === "Cb4aPolicy" || Object.keys(example).join() === "spec";
  const spec = isPolicy ? example.spec : example;
  const [first] = Object.keys(spec);
  if (!isPolicy && first in defaults && areValues(merge(defaults, example))) return [];
  if (isPolicy || first in PolicySpec.shape) return PolicySpec.safeParse(spec).error?.issues ?? [];
  return first in defaults ? areValues.errors : [];
}

test("the checks of the manual find its commands, and fail on mistakes", () => {
  expect(PAGES.flatMap(commands).length).toBeGreaterThan(60);
  expect(() => parseOnly(["freeze", "--reason"])).toThrow("argument missing");
  for (const wrong of [{ spec: { mode: "On" } }, { approval: { windows: "1m" } }, { redis: { extern: {} } }])
    expect(faultsOf(wrong)).not.toEqual([]);
});

describe.each(PAGES)("%s", (page) => {
  test("has only commands that the plugin takes, and policies and values that are valid", () => {
    for (const words of commands(page)) expect(() => parseOnly(words), words.join(" ")).not.toThrow();
    for (const code of blocks(page, ["yaml"])) expect(faultsOf(parse(code)), code).toEqual([]);
  });

  test("links only to files and headings that exist", () => {
    const broken = [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
