import { stringify } from "yaml";
import { BUILT_IN_RULES } from "#core/policy/built-ins.ts";
import { customResourceDefinitions } from "#crds/manifest.ts";
import { valuesSchema } from "./chart-values.ts";

/** Every file that `npm run generate` writes, by its path from the repository's root. A test fails on a stale one. */
export function generatedFiles(): Record<string, string> {
  return {
    ...definitionFiles("crds/yaml"),
    ...definitionFiles("charts/cb4a/files"),
    "charts/cb4a/values.schema.json": `${JSON.stringify(valuesSchema(), null, 2)}\n`,
    "docs/rules.md": rulesPage(),
  };
}

function rulesPage(): string {
  const tables = Object.entries(BUILT_IN_RULES).map(([heading, rules]) => {
    const rows = rules.map(({ name, type, tier, reason }) => `| \`${name}\` | ${type} | T${tier} | ${reason} |`);
    return [`## ${heading}`, "", "| Rule | Type | Tier | Matches when |", "|---|---|---|---|", ...rows].join("\n");
  });
  const introduction = [
    "# Built-in rules",
    "<!-- Generated from the code by `npm run generate`. Do not edit. -->",
    "A SOFT rule is a floor that a HARD rule can replace and a `clear` rule can lift. A HARD rule is a verdict. A FLOOR\nholds whatever other rules say. A policy turns one off by listing its name under `disable`.",
  ];
  return `${[...introduction, ...tables].join("\n\n")}\n`;
}

function definitionFiles(folder: string): Record<string, string> {
  const notice = "# Generated from the schemas in crds/ by `npm run generate`. Do not edit.\n";
  return Object.fromEntries(
    customResourceDefinitions().map((definition) => [
      `${folder}/${definition.metadata.name}.yaml`,
      // Kubernetes reads YAML 1.1, in which a bare Off is a boolean.
      notice + stringify(definition, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 }),
    ]),
  );
}
