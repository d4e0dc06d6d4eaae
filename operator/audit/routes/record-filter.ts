import type { Request } from "express";
import * as z from "zod";
import { FIELDS, type Field, KNOWN_VALUES } from "#core/audit/fields.ts";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { Timestamp } from "#crds/scalars.ts";
import type { RecordFilter } from "../../database/records/filter.ts";
import { comparable, textTerms } from "../../database/terms.ts";
import { namespaceOf } from "./requests.ts";

const MAX_SEARCH = 500;

const Time = Timestamp.transform(Date.parse).optional();
const FilterQuery = z.object({
  fieldSelector: z.string().optional(),
  since: Time,
  until: Time,
  search: z
    .string()
    .max(MAX_SEARCH)
    .refine((text) => textTerms(text).length > 0, "expected at least one letter or digit")
    .optional(),
  housekeeping: z.enum(["true", "false"]).default("true"),
});

/** What a list or an export of records asks for. */
export function requestedFilter(request: Request): RecordFilter {
  const { fieldSelector, housekeeping, ...others } = parseInput(FilterQuery, request.query);
  const fields = { ...(housekeeping === "false" && { housekeeping }), ...parseFieldSelector(fieldSelector) };
  return { namespace: namespaceOf(request), fields, ...others };
}

function parseFieldSelector(selector = ""): RecordFilter["fields"] {
  const fields: RecordFilter["fields"] = {};
  for (const term of selector.match(/(?:\\.|[^,])+/gs) ?? []) {
    const [, name, escaped = ""] = /^(\w+)==?(.*)$/s.exec(term) ?? [];
    const field: Field | undefined = FIELDS.find((one) => one === name);
    if (!field) throw new InvalidInput(`fieldSelector: expected FIELD=VALUE, with one of ${FIELDS.join(", ")}`);
    const value = comparable(field, escaped.replace(/\\(.)/gs, "$1"));
    const known = KNOWN_VALUES[field];
    if (known && !known.includes(value))
      throw new InvalidInput(`fieldSelector: unknown ${field}, expected one of ${known.join(", ")}`);
    if ((fields[field] ?? value) !== value)
      throw new InvalidInput(`fieldSelector: ${field} is given twice, with different values: ask for one at a time`);
    fields[field] = value;
  }
  return fields;
}
