import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { customResourceDefinitions, structural } from "#crds/manifest.ts";
import { generatedFiles } from "../../../scripts/generated.ts";

test.each(Object.entries(generatedFiles()))("%s is what `npm run generate` writes", (path, content) => {
  expect(readFileSync(path, "utf8")).toBe(content);
});

function undescribed(schema, path) {
  const fields = Object.entries((schema.items ?? schema).properties ?? {});
  return fields.flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...undescribed(field, `${path}.${name}`),
  ]);
}

test.each(customResourceDefinitions())("kubectl explain describes every field of $spec.names.kind", ({ spec }) => {
  expect(undescribed(spec.versions[0].schema.openAPIV3Schema, "")).toEqual([".metadata"]);
});

test.each([
  { name: "a default, which would differ from git", field: z.string().default("x"), error: /Kind\.a: .*"default"/ },
  { name: "a union", field: z.union([z.string().min(1), z.int()]), error: /Kind\.a: .*"anyOf"/ },
  { name: "a field of any type", field: z.unknown(), error: /Kind\.a: .*one type/ },
])("$name is refused", ({ field, error }) => {
  const { $schema: _, ...schema } = z.toJSONSchema(z.object({ a: field }));
  expect(() => structural(schema, "Kind")).toThrow(error);
});
