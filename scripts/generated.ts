import { stringify } from "yaml";
import { customResourceDefinitions } from "#crds/manifest.ts";

/** Every file that `npm run generate` writes, by its path from the repository's root. A test fails on a stale one. */
export function generatedFiles(): Record<string, string> {
  return { ...definitionFiles("crds/yaml"), ...definitionFiles("charts/cb4a/files") };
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
